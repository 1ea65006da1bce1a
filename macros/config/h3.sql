{#
    H3 ids as text, with no extension. An id is 15 hex digits: 8, the resolution, then a base cell and
    three bits for each of 15 levels, all set below the cell's own.
#}

{# Null for anything that is not an H3 id. #}
{% macro ldp_h3_resolution(cell) -%}
    case when {{ geoldp.ldp_matches(cell, '8[0-9a-f]{14}') }} then instr('0123456789abcdef', substr({{ cell }}, 2, 1)) - 1 end
{%- endmacro %}


{% macro ldp_h3_parent(cell, resolution) -%}
    '8' || substr('0123456789abcdef', cast({{ resolution }} as int) + 1, 1) || substr(lower(hex(
        {{ geoldp.ldp_from_hex(cell) }} | (cast(pow(8, 15 - {{ resolution }}) as bigint) - 1)
    )), 3)
{%- endmacro %}
