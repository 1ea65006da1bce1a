-- One row for each period and cell of a protocol over several alphabets, with the value of each part in its own column.
with cells as (
    select * from {{ ref('int_ldp__cells') }}
    where part_2_name is not null
)

select
    protocol_id, period_start, period_end, cell_index,
    {% for n in range(1, geoldp.ldp_max_parts() + 1) -%}
    part_{{ n }}_name, part_{{ n }}_value,
    {% endfor -%}
    n_reports, estimated_count, estimated_share, standard_error, ci_low, ci_high, counted_unit, interval_note
from {{ ref('int_ldp__cell_estimates') }}
inner join cells using (protocol_id, cell_index)
