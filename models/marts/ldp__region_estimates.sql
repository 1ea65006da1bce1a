-- One row for each protocol, period and region, named or an H3 parent.
{% set stale = geoldp.ldp_incremental('period') %}

select
    protocol_id,
    period_start,
    period_end,
    group_set as region_set,
    group_name as region,
    n_cells,
    n_reports,
    estimated_count,
    estimated_share,
    standard_error,
    ci_low,
    ci_high,
    counted_unit,
    interval_note
from {{ ref('int_ldp__group_variances') }}
where group_kind = 'region' and {{ stale.inputs }}
