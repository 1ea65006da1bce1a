-- One row for each day that has reports, with a signature that changes when its reports do.
with dates as (
    select
        report_date,
        count(*) as n_rows,
        count(report_id) as n_ids,
        max(loaded_at) as last_loaded_at
    from {{ ref('stg_ldp__reports') }}
    group by report_date
)

select
    {{ geoldp.ldp_tally_day() }} as tally_day,
    cast(sum(n_rows) as bigint) as n_rows,
    cast(sum(n_ids) as bigint) as n_ids,
    concat_ws(
        ':',
        cast(sum(n_rows) as string),
        cast(sum(n_ids) as string),
        cast(sum({{ geoldp.ldp_hash(['report_date', 'last_loaded_at']) }}) as string)
    ) as day_signature
from dates
group by all
