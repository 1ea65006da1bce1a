{# The relation behind an input: what its var names, or the default. None when there are no regions. #}
{% macro ldp_input(name) %}
    {%- do geoldp.ldp_refuse_unsupported() -%}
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


{# Whether this command builds models. Others only compile them, maybe before their inputs exist. #}
{% macro ldp_is_building() %}{% do return(execute and flags.WHICH in ['run', 'build', 'retry']) %}{% endmacro %}


{#
    An input's columns, by their names in lower case, each with its quoted name (`sql`), `type` and `family`.
    It is refused if a required one is missing. Before it exists, it is taken to have all of its columns, as text.
#}
{% macro ldp_input_columns(relation, required, optional=[]) %}
    {%- set types = {} -%}
    {%- if not (geoldp.ldp_is_building() or execute and geoldp.ldp_is_supported() and geoldp.ldp_exists(relation)) -%}
        {%- for name in required + optional -%}
            {%- do types.update({name: {'sql': name, 'type': 'text', 'family': 'text'}}) -%}
        {%- endfor -%}
        {%- do return(types) -%}
    {%- endif -%}
    {%- for column in geoldp.ldp_describe(relation) -%}
        {%- set name, type = column[0], column[1] | lower -%}
        {%- set family = geoldp.ldp_type_family(type) -%}
        {%- do types.update({name | lower: {'sql': adapter.quote(name), 'type': type, 'family': family}}) -%}
    {%- endfor -%}
    {%- for name in required if name not in types -%}
        {%- do exceptions.raise_compiler_error(
            relation ~ ' has no column ' ~ name ~ '. Its columns are: ' ~ types | join(', ')
            ~ '. A seed must be comma-separated, with its header on the first line.'
        ) -%}
    {%- endfor -%}
    {%- do return(types) -%}
{% endmacro %}


{# A var holds a relation as text. What is not a plain name, such as a path to a file, is taken to exist. #}
{% macro ldp_exists(relation) %}
    {%- set part = '"[^"]+"|`[^`]+`|\\w+' -%}
    {%- if not modules.re.fullmatch('({0})([.]({0})){{0,2}}'.format(part), relation | string | trim) -%}
        {%- do return(true) -%}
    {%- endif -%}
    {%- set parts = modules.re.findall(part, relation | string) | map('trim', '"`') | list -%}
    {%- set database, schema, name = [target.database, target.schema][:3 - parts | length] + parts -%}
    {%- do return(adapter.get_relation(database, schema, name) is not none) -%}
{% endmacro %}


{# A column as text: null when absent or empty. A seed without column_types turns 2 into 2.0, which is undone. #}
{% macro ldp_as_text(name, types) -%}
    {%- if name not in types -%}
        {{ geoldp.ldp_text('null') }}
    {%- elif types[name].family == 'fraction' -%}
        regexp_replace({{ geoldp.ldp_text(geoldp.ldp_double(types[name].sql)) }}, '[.]0$', '')
    {%- else -%}
        nullif({{ geoldp.ldp_text(types[name].sql) }}, '')
    {%- endif -%}
{%- endmacro %}
