-- One row for each period and cell of a protocol over several alphabets, with the value of each part in its own column.
{% set stale = geoldp.ldp_incremental('period') %}

select
    protocol_id,
    estimates.period_start,
    estimates.period_end,
    cell_index,
    {% for n in range(1, geoldp.ldp_max_parts() + 1) -%}
    cells.part_{{ n }}_name,
    cells.part_{{ n }}_value,
    {% endfor -%}
    estimates.n_reports,
    estimates.estimated_count,
    estimates.estimated_share,
    estimates.standard_error,
    estimates.ci_low,
    estimates.ci_high,
    estimates.counted_unit,
    estimates.interval_note
from {{ ref('int_ldp__cell_variances') }} as estimates
inner join {{ ref('int_ldp__cells') }} as cells using (protocol_id, cell_index)
where cells.part_2_name is not null and {{ stale.inputs }}
