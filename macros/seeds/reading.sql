{# A seed's columns as {name: type}. A respelled optional one is refused, or its values would be passed over. #}
{% macro ldp_seed_columns(seed, required, optional) %}
    {%- set types = geoldp.ldp_input_columns(seed, required, optional) -%}
    {%- for spelled in types -%}
        {%- set name = spelled.replace('-', ' ').split() | join('_') -%}
        {%- if name != spelled and name in optional -%}
            {%- do exceptions.raise_compiler_error(
                seed ~ ': dbt knows the column "' ~ spelled ~ '" only as "' ~ name ~ '". Spell it exactly so.'
            ) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- do return(types) -%}
{% endmacro %}


{# Text as a string, bigint, double or date, or else null. A plain cast would accept NaN, and round 3.6 to 4. #}
{% macro ldp_parse(text, type) -%}
    {%- if type == 'bigint' -%}
        case when {{ geoldp.ldp_matches(text, ' *[+-]?0*[0-9]{1,18}([.]0*)? *') }}
            then cast(split_part(trim({{ text }}), '.', 1) as bigint)
        end
    {%- elif type == 'double' -%}
        case when {{ geoldp.ldp_matches(text, ' *[+-]?([0-9]{1,99}([.][0-9]{0,99})?|[.][0-9]{1,99})([eE][+-]?[0-9]{1,2})? *') }}
            then {{ geoldp.ldp_double(text) }}
        end
    {%- else -%}
        {{ geoldp.ldp_iso_date(text) if type == 'date' else text }}
    {%- endif -%}
{%- endmacro %}


{# A query for each district's whole shape. A long one runs over several rows of the seed, cut at spaces. #}
{% macro ldp_district_shapes(alphabet_rows) -%}
    select
        alphabet_id,
        cell_index,
        cell,
        replace({{ geoldp.ldp_lines('shape_text', 'shape_part') }}, chr(10), ' ') as shape
    from {{ alphabet_rows }}
    where shape_text is not null
    group by alphabet_id, cell_index, cell
{%- endmacro %}
