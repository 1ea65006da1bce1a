-- One row for each row of the protocols seed, typed but not yet checked.
with alphabets as (
    select
        protocol_id,
        count(*) as n_parts,
        round(exp(sum(ln(part_size)))) as alphabet_size,
        bool_or(alphabet_kind = 'h3') as is_map,
        {{ geoldp.ldp_lines("'alphabet=' || alphabet_digest", 'part_position') }} as alphabet_lines
    from {{ ref('ldp__protocol_parts') }}
    group by protocol_id
)

select
    protocol_id,
    stored.alphabet_id,
    stored.fingerprint,
    {% for column in geoldp.ldp_protocol_columns() -%}
    {{ geoldp.ldp_parse('stored.' ~ column.name, column.type) }} as {{ column.name }},
    {% endfor -%}
    alphabets.n_parts,
    try_cast(alphabets.alphabet_size as bigint) as alphabet_size,
    alphabets.is_map,
    {{ geoldp.ldp_fingerprint('stored', 'alphabets.alphabet_lines') }} as computed_fingerprint
from {{ ref('stg_ldp__protocols') }} as stored
left join alphabets using (protocol_id)
