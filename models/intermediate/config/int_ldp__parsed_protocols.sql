-- One row for each row of the protocols seed, typed but not yet checked. A value out of its range is null.
{% set columns = geoldp.ldp_protocol_columns() %}

with stored as (
    select * from {{ ref('stg_ldp__protocols') }}
),

alphabets as (
    select
        protocol_id,
        count(*) as n_parts,
        sum(ln({{ geoldp.ldp_double('part_size') }})) as log_size,
        bool_or(alphabet_kind in ('h3', 'districts')) as is_map,
        bool_and(alphabet_kind = 'labels') as is_labels,
        {{ geoldp.ldp_lines("'alphabet=' || alphabet_digest", 'part_position') }} as alphabet_lines
    from {{ ref('int_ldp__protocol_parts') }}
    group by protocol_id
),

typed as (
    select
        protocol_id,
        stored.alphabet_id,
        stored.fingerprint,
        {% for column in columns -%}
        {{ geoldp.ldp_parse('stored.' ~ column.name, column.type) }} as {{ column.name }},
        {% endfor -%}
        n_parts, log_size, is_map, is_labels,
        {{ geoldp.ldp_fingerprint('stored', 'alphabet_lines') }} as computed_fingerprint
    from stored
    left join alphabets using (protocol_id)
)

select
    protocol_id, alphabet_id, fingerprint,
    {% for column in columns -%}
    {{ 'case when {0} {1} then {0} end as '.format(column.name, column.range) if column.range }}{{ column.name }},
    {% endfor -%}
    cast(round(exp(case when log_size > 30 then 30 else log_size end)) as bigint) as alphabet_size,
    n_parts, is_map, is_labels, computed_fingerprint
from typed
