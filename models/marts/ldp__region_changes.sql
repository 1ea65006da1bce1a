-- One row for each protocol, part, region and period that directly follows another with reports.
{% set stale = geoldp.ldp_incremental('period_and_previous', settings=['false_discovery_rate']) %}
{% set family = ['part_name', 'region_set'] %}

with regions as (
    select *, group_name as region from {{ ref('int_ldp__group_variances') }}
    where group_kind = 'region' and {{ stale.inputs }}
),

changes as (
    {{ geoldp.ldp_changes('regions', ref('int_ldp__periods'), ref('int_ldp__protocols'), family + ['region'], family) }}
)

select
    protocol_id,
    period_start,
    period_end,
    previous_period_start,
    part_name,
    region_set,
    region,
    previous_share,
    estimated_share,
    share_change,
    standard_error,
    p_value,
    is_significant,
    detectable_change,
    change_note
from changes
