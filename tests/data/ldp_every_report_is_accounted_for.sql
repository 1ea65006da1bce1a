-- A day that has lost reports accounts for those that it had, and for those that came since.
with kept as (
    select
        protocol_id,
        report_date,
        max(n_loaded) + sum(case when reason = 'expired_day' then n_reports else 0 end) as n_kept
    from {{ ref('int_ldp__report_tallies') }}
    where has_deletions
    group by protocol_id, report_date
),

entries as (
    select
        report_date,
        n_future + n_summed + n_frozen + n_late + case when n_kept is null then n_live else 0 end as n_reports
    from {{ ref('int_ldp__report_days') }}
    left join kept using (protocol_id, report_date)
    union all
    select report_date, n_kept from kept
    union all
    select report_date, -n_reports from {{ ref('int_ldp__days') }}
    union all
    select report_date, -n_reports from {{ ref('int_ldp__day_totals') }}
    where reason is not null
)

select report_date, sum(n_reports) as n_unexplained
from entries
group by report_date
having sum(n_reports) != 0
