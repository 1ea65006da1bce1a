-- One row for each protocol and cell. A product of alphabets is row-major.
{% set positions = range(1, geoldp.ldp_max_parts() + 1) %}

with protocols as (
    select * from {{ ref('int_ldp__protocols') }}
),

part_cells as (
    select
        protocol_id,
        part_position,
        part_name,
        part_size,
        cell_index,
        cell,
        alphabet_kind in ('h3', 'districts') and cell = 'other' as is_other
    from {{ ref('int_ldp__protocol_parts') }}
    inner join {{ ref('stg_ldp__alphabets') }} using (alphabet_id)
    where shape_part = 1
)

select
    protocols.protocol_id,
    {{ '(' * positions | length }}0
    {% for n in positions -%}
    * coalesce(part_{{ n }}.part_size, 1) + coalesce(part_{{ n }}.cell_index, 0))
    {% endfor -%}
    as cell_index,
    part_1.cell
    {% for n in positions[1:] -%}
    || coalesce(' | ' || part_{{ n }}.cell, '')
    {% endfor -%}
    as cell,
    coalesce(
        part_{{ positions | join('.is_other or part_') }}.is_other, false
    ) as is_other,
    {% for n in positions -%}
    part_{{ n }}.part_name as part_{{ n }}_name,
    part_{{ n }}.cell_index as part_{{ n }}_index,
    part_{{ n }}.cell as part_{{ n }}_value,
    {% endfor -%}
    -- A single-bit report supports "no" exactly when it does not support "yes".
    case when part_1.cell_index != protocols.yes_index then 1 - protocols.q else protocols.p end as p,
    case when part_1.cell_index != protocols.yes_index then 1 - protocols.p else protocols.q end as q,
    protocols.fingerprint
from protocols
{% for n in positions -%}
left join part_cells as part_{{ n }}
    on protocols.protocol_id = part_{{ n }}.protocol_id and part_{{ n }}.part_position = {{ n }}
{% endfor %}
