-- One row for each row of the alphabets seed. Each cell has one whose shape_part is 1.
{% set alphabets = geoldp.ldp_input('ldp_alphabets') %}
{% set types = geoldp.ldp_seed_columns(alphabets, ['alphabet_id', 'cell_index', 'cell'], ['district_shape']) %}

with texts as (
    select
        {{ geoldp.ldp_as_text('alphabet_id', types) }} as alphabet_id,
        {{ geoldp.ldp_as_text('cell_index', types) }} as stored_index,
        {{ geoldp.ldp_as_text('cell', types) }} as cell,
        {{ geoldp.ldp_unset_as_null(geoldp.ldp_as_text('district_shape', types)) }} as district_shape
    from {{ alphabets }}
),

numbers as (
    select
        *,
        case
            when {{ geoldp.ldp_matches('cell', '8[0-9a-fA-F]{14}') }} then {{ geoldp.ldp_from_hex('cell') }}
        end as h3_id
    from texts
)

select
    alphabet_id,
    stored_index,
    {{ geoldp.ldp_parse('stored_index', 'bigint') }} as cell_index,
    cell,
    coalesce({{ geoldp.ldp_h3_is_cell('h3_id') }}, false) as is_h3,
    case
        when district_shape is null then 1
        when {{ geoldp.ldp_matches('district_shape', 'part [1-9][0-9]{0,5}: [0-9 ;-]+') }}
            then cast(substr(split_part(district_shape, ': ', 1), 6) as int)
    end as shape_part,
    split_part(district_shape, ': ', 2) as shape_text
from numbers
