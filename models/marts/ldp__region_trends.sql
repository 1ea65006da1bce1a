-- One row for each protocol, part and region: the slope of its share over the last whole periods.
{% set stale = geoldp.ldp_incremental('recent_periods', settings=['false_discovery_rate']) %}
{% set family = ['part_name', 'region_set'] %}

with regions as (
    select *, group_name as region from {{ ref('int_ldp__group_variances') }}
    where group_kind = 'region' and {{ stale.inputs }}
),

trends as (
    {{ geoldp.ldp_trends('regions', ref('int_ldp__protocols'), family + ['region'], family) }}
)

select
    protocol_id,
    part_name,
    region_set,
    region,
    first_period_start,
    last_period_start,
    n_periods,
    mean_share,
    share_change_per_period,
    standard_error,
    p_value,
    is_significant
from trends
