-- One row for each alphabet of each protocol.
with positions as (
    select
        protocol_id,
        alphabet_id,
        {{ geoldp.ldp_each(geoldp.ldp_integers(1, "length(alphabet_id) - length(replace(alphabet_id, '*', '')) + 1")) }}
            as part_position
    from {{ ref('stg_ldp__protocols') }}
),

parts as (
    select
        protocol_id,
        cast(part_position as int) as part_position,
        split_part(alphabet_id, '*', cast(part_position as int)) as alphabet_id
    from positions
),

numbered as (
    select
        *,
        row_number() over (partition by protocol_id, alphabet_id order by part_position) as occurrence
    from parts
)

select
    protocol_id,
    part_position,
    case when occurrence = 1 then alphabet_id else alphabet_id || '_' || {{ geoldp.ldp_text('occurrence') }} end
        as part_name,
    alphabet_id,
    alphabet_kind,
    alphabet_size as part_size,
    digest as alphabet_digest
from numbered
left join {{ ref('int_ldp__alphabets') }} using (alphabet_id)
