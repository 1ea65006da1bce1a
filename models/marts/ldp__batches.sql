-- One row for each batch of a shuffled protocol: whether its counted reports make up the crowd.
{{ config(materialized='table', tags=['ldp_shuffled']) }}

select
    protocol_id,
    report_date as batch_start,
    report_date + batch_days as batch_end,
    period_start,
    n_reports,
    crowd_size,
    n_reports >= crowd_size as has_crowd,
    case when n_reports >= crowd_size then crowd_epsilon end as crowd_epsilon
from {{ ref('int_ldp__days') }}
inner join {{ ref('int_ldp__protocols') }} using (protocol_id)
where crowd_size is not null and n_reports > 0
