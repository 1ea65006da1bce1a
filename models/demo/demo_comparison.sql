-- One row for each demo protocol, period and cell: the estimate beside the synthetic truth.
with truth as (
    select
        protocol_id,
        period_start,
        cell_index,
        count(*) as true_count
    from {{ ref('demo_answers') }}
    inner join {{ ref('int_ldp__days') }} using (protocol_id, report_date)
    group by all
)

select
    protocol_id,
    period_start,
    cell,
    coalesce(true_count, 0) as true_count,
    estimated_count,
    ci_low,
    ci_high,
    coalesce(true_count, 0) between ci_low and ci_high as is_covered
from {{ ref('ldp__cell_estimates') }}
left join truth using (protocol_id, period_start, cell_index)
