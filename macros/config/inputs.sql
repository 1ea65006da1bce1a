{# The relation behind an input: what its var names, or the default. None when there are no regions. #}
{% macro ldp_input(name) %}
    {%- set named = var(name, none) -%}
    {%- set is_demo = target.name == 'geoldp_demo' -%}
    {%- if named -%}
        {%- do return(named) -%}
    {%- elif name == 'ldp_reports' -%}
        {%- do return(ref('demo_reports') if is_demo else source('geoldp', 'ldp_reports')) -%}
    {%- elif name != 'ldp_regions' or is_demo -%}
        {%- do return(ref(name)) -%}
    {%- endif -%}
    {%- do return(none) -%}
{% endmacro %}


{#
    An input's columns as {name: type}, in lower case, refusing it if a required one is missing.
    Commands that only compile may run before the input exists, so they assume text columns.
#}
{% macro ldp_input_columns(relation, required) %}
    {%- if not execute or flags.WHICH not in ['run', 'build', 'retry'] -%}
        {%- do return({}.fromkeys(required, 'string')) -%}
    {%- endif -%}
    {%- set types = {} -%}
    {%- for column in adapter.get_column_schema_from_query('select * from ' ~ relation ~ ' limit 0') -%}
        {%- do types.update({column.name | lower: column.dtype | lower}) -%}
    {%- endfor -%}
    {%- for name in required if name not in types -%}
        {%- do exceptions.raise_compiler_error(
            relation ~ ' has no column ' ~ name ~ '. Its columns are: ' ~ types | join(', ')
            ~ '. A seed must be comma-separated, with its header on the first line.'
        ) -%}
    {%- endfor -%}
    {%- do return(types) -%}
{% endmacro %}


{# A column as text: null when absent or empty. A seed without column_types turns 2 into 2.0, which is undone. #}
{% macro ldp_as_text(name, types) -%}
    {%- if name not in types -%}
        {{ geoldp.ldp_text('null') }}
    {%- elif types[name].startswith(('double', 'float', 'decimal')) -%}
        regexp_replace({{ geoldp.ldp_text(geoldp.ldp_double(name)) }}, '[.]0$', '')
    {%- else -%}
        nullif({{ geoldp.ldp_text(name) }}, '')
    {%- endif -%}
{%- endmacro %}
