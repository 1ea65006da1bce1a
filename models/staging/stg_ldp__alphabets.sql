-- One row for each row of the alphabets seed.
{% set alphabets = geoldp.ldp_input('ldp_alphabets') %}
{% set types = geoldp.ldp_input_columns(alphabets, ['alphabet_id', 'cell_index', 'cell']) %}

select
    {{ geoldp.ldp_as_text('alphabet_id', types) }} as alphabet_id,
    {{ geoldp.ldp_parse(geoldp.ldp_as_text('cell_index', types), 'bigint') }} as cell_index,
    {{ geoldp.ldp_as_text('cell', types) }} as cell
from {{ alphabets }}
