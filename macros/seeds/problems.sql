{#
    The one rule set for seeds. Each *_problems macro in this folder is a query with one row a problem, naming
    the row and what to do. A lower `depth` is closer to the cause: a gap in an alphabet also breaks a
    fingerprint, and only the gap is told.
#}

{# One branch of such a query. The call's body selects a `fault`, null for a sound row, and what `subject` names. #}
{% macro ldp_problems(depth, subject) -%}
    {%- set values = [] -%}
    {%- for column in varargs -%}
        {%- do values.append('coalesce(' ~ geoldp.ldp_text(column) ~ ", '')") -%}
    {%- endfor -%}
    select {{ depth }} as depth, {{ geoldp.ldp_words(subject, *values) }} || ' ' || fault || '.' as problem
    from ({{ caller() }}) as faults
    where fault is not null
{%- endmacro %}


{# Stops a run while it compiles, since a model that fails only when read would pass as a view. #}
{% macro ldp_refuse_bad_seeds(problems) %}
    {%- if geoldp.ldp_is_building() -%}
        {%- set rows = run_query('select depth, problem from ' ~ problems ~ ' order by 1, 2 limit 5').rows -%}
        {%- if rows | length -%}
            {%- do exceptions.raise_compiler_error(rows | selectattr(0, 'eq', rows[0][0]) | map(attribute=1) | join('\n')) -%}
        {%- endif -%}
    {%- endif -%}
{%- endmacro %}
