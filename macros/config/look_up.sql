{# Rows of an upstream table, or of a query that needs it, read while compiling. There are none before it exists. #}
{% macro ldp_look_up_all(relation, columns, condition='true', query=none) %}
    {%- if not execute or relation is none or load_relation(relation) is none -%}
        {%- do return([]) -%}
    {%- endif -%}
    {%- set rows = '(' ~ query ~ ') as found' if query else relation -%}
    {%- do return(run_query('select ' ~ columns ~ ' from ' ~ rows ~ ' where ' ~ condition).rows | list) -%}
{% endmacro %}


{# One aggregate, likewise. The default stands in for a missing table and for null. #}
{% macro ldp_look_up(relation, aggregate, default) %}
    {%- set rows = geoldp.ldp_look_up_all(relation, aggregate ~ ' as found') -%}
    {%- do return(rows[0][0] if rows and rows[0][0] is not none else default) -%}
{% endmacro %}
