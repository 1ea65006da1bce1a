{# What a column type is: integer, integers (a list), date, instant, text or other. #}
{% macro ldp_type_family(type) %}{{ return(adapter.dispatch('ldp_type_family', 'geoldp')(type)) }}{% endmacro %}

{% macro default__ldp_type_family(type) %}
    {%- set integers = ['tinyint', 'smallint', 'integer', 'bigint', 'utinyint', 'usmallint', 'uinteger'] -%}
    {%- if type in integers -%}
        {%- do return('integer') -%}
    {%- elif type.endswith('[]') and type[:-2] in integers -%}
        {%- do return('integers') -%}
    {%- endif -%}
    {%- do return({'date': 'date', 'timestamp with time zone': 'instant', 'varchar': 'text'}.get(type, 'other')) -%}
{% endmacro %}

{% macro spark__ldp_type_family(type) %}
    {%- set integers = ['tinyint', 'smallint', 'int', 'bigint'] -%}
    {%- if type in integers -%}
        {%- do return('integer') -%}
    {%- elif type.startswith('array<') and type[6:-1] in integers -%}
        {%- do return('integers') -%}
    {%- endif -%}
    {%- do return({'date': 'date', 'timestamp': 'instant', 'string': 'text'}.get(type, 'other')) -%}
{% endmacro %}
