-- One row for each protocol and cell: the slope of its share over the last whole periods.
{% set stale = geoldp.ldp_incremental('recent_periods', settings=['false_discovery_rate']) %}

with cells as (
    select * from {{ ref('int_ldp__cell_variances') }}
    where {{ stale.inputs }}
),

trends as (
    {{ geoldp.ldp_trends('cells', ref('int_ldp__protocols'), ['cell_index', 'cell'], []) }}
)

select
    protocol_id,
    cell_index,
    cell,
    first_period_start,
    last_period_start,
    n_periods,
    mean_share,
    share_change_per_period,
    standard_error,
    p_value,
    is_significant
from trends
