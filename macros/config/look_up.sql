{# An aggregate over an upstream model, read while compiling. The default stands in before that model exists. #}
{% macro ldp_look_up(relation, aggregate, default) %}
    {%- if not execute or load_relation(relation) is none -%}
        {%- do return(default) -%}
    {%- endif -%}
    {%- set value = run_query('select ' ~ aggregate ~ ' as found from ' ~ relation).rows[0][0] -%}
    {%- do return(default if value is none else value) -%}
{% endmacro %}
