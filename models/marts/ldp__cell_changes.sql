-- One row for each protocol, cell and period that directly follows another with reports.
{% set stale = geoldp.ldp_incremental('period_and_previous', settings=['false_discovery_rate']) %}

with cells as (
    select * from {{ ref('int_ldp__cell_variances') }}
    where {{ stale.inputs }}
),

changes as (
    {{ geoldp.ldp_changes('cells', ref('int_ldp__periods'), ref('int_ldp__protocols'), ['cell_index', 'cell'], []) }}
)

select
    protocol_id,
    period_start,
    period_end,
    previous_period_start,
    cell_index,
    cell,
    previous_share,
    estimated_share,
    share_change,
    standard_error,
    p_value,
    is_significant,
    detectable_change,
    change_note
from changes
