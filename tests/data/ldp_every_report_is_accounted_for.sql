select
    tally_day,
    sum(n_rows) as n_unexplained
from (
    select tally_day, n_rows from {{ ref('int_ldp__report_days') }}
    union all
    select report_date, -n_reports from {{ ref('ldp__daily_tallies') }}
    union all
    select coalesce(report_date, {{ geoldp.ldp_undated() }}), -n_reports from {{ ref('ldp__rejections') }}
) as entries
group by tally_day
having sum(n_rows) != 0
