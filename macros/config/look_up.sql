{# Rows of an upstream table, read while compiling. There are none before that table exists. #}
{% macro ldp_look_up_all(relation, columns, condition='true') %}
    {%- if not execute or relation is none or load_relation(relation) is none -%}
        {%- do return([]) -%}
    {%- endif -%}
    {%- do return(run_query('select ' ~ columns ~ ' from ' ~ relation ~ ' where ' ~ condition).rows | list) -%}
{% endmacro %}


{# One aggregate, likewise. The default stands in for a missing table and for null. #}
{% macro ldp_look_up(relation, aggregate, default) %}
    {%- set rows = geoldp.ldp_look_up_all(relation, aggregate ~ ' as found') -%}
    {%- do return(rows[0][0] if rows and rows[0][0] is not none else default) -%}
{% endmacro %}
