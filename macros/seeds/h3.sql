{#
    H3 ids as text, with no extension. An id is 15 hex digits: 8, the resolution, then seven bits of base cell
    and three bits for each of 15 levels, all set below the cell's own.
#}

{# Null for anything that is not written like an H3 id. #}
{% macro ldp_h3_resolution(cell) -%}
    case when {{ geoldp.ldp_matches(cell, '8[0-9a-f]{14}') }}
        then position(substr({{ cell }}, 2, 1) in '0123456789abcdef') - 1 end
{%- endmacro %}


{% macro ldp_h3_parent(cell, resolution) -%}
    {%- set filled = geoldp.ldp_from_hex(cell) ~ ' | (cast(pow(8, 15 - ' ~ resolution ~ ') as bigint) - 1)' -%}
    '8' || substr('0123456789abcdef', cast({{ resolution }} as int) + 1, 1) || substr({{ geoldp.ldp_to_hex(filled) }}, 3)
{%- endmacro %}


{#
    Whether such an id, as a bigint, is a cell. Its own levels hold 0 to 6 and the others 7. Under a pentagon,
    the first level that is not 0 is not 1, so the highest bit set is not the lowest of a level.
#}
{% macro ldp_h3_is_cell(id) -%}
    {%- set lowest_bits = (8 ** 15 - 1) // 7 -%}
    {%- set base_cell = '((' ~ id ~ ' >> 45) & 127)' -%}
    {%- set unused = '(cast(pow(8, 15 - ((' ~ id ~ ' >> 52) & 15)) as bigint) - 1)' -%}
    {%- set own = '((' ~ id ~ ' & ' ~ (8 ** 15 - 1) ~ ') - ' ~ unused ~ ')' -%}
    (
        {{ base_cell }} < 122
        and ({{ id }} & ({{ id }} >> 1) & ({{ id }} >> 2) & {{ lowest_bits }}) = ({{ unused }} & {{ lowest_bits }})
        and not (
            {{ base_cell }} in (4, 14, 24, 38, 49, 58, 63, 72, 83, 97, 107, 117)
            and ({{ own }} & {{ lowest_bits }}) > ({{ own }} & {{ 6 * lowest_bits }})
        )
    )
{%- endmacro %}
