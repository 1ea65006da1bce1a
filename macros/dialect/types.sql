{# The name and the type of each column of a relation, as the engine spells them. #}
{% macro ldp_describe(relation) %}{{ return(adapter.dispatch('ldp_describe', 'geoldp')(relation)) }}{% endmacro %}

{#- The adapter knows only the driver's names for types, and warns of the others, such as uuid. #}
{% macro default__ldp_describe(relation) %}
    {%- set no_rows = 'select * from ' ~ relation ~ ' limit 0' -%}
    {%- set names = run_query(no_rows).column_names -%}
    {%- set query -%}
        select {% for name in names %}
            cast(pg_typeof({{ adapter.quote(name) }}) as text) as type_{{ loop.index }}{{ ', ' if not loop.last }}
        {%- endfor %}
        from (select) as one_row
        left join ({{ no_rows }}) as no_rows on true
    {%- endset -%}
    {%- do return(zip(names, run_query(query).rows[0]) | list) -%}
{% endmacro %}
{% macro duckdb__ldp_describe(relation) -%}
    {{ return(run_query('describe select * from ' ~ relation).rows) }}
{%- endmacro %}
{% macro spark__ldp_describe(relation) -%}
    {{ return(run_query('describe query select * from ' ~ relation).rows) }}
{%- endmacro %}


{# What a column type is: integer, fraction, integers (a list), list (any other), date, time, instant, text or other. #}
{% macro ldp_type_family(type) %}{{ return(adapter.dispatch('ldp_type_family', 'geoldp')(type)) }}{% endmacro %}

{% macro default__ldp_type_family(type) %}
    {%- for family, pattern in {
        'integer': 'u?(tinyint|smallint|integer)|bigint',
        'integers': '(u?(tinyint|smallint|integer)|bigint)\\[]',
        'list': '.*]',
        'fraction': '(double|float|real|decimal|numeric).*',
        'date': 'date',
        'instant': 'timestamp with time zone',
        'time': 'timestamp.*',
        'text': 'text|varchar|character.*|citext',
    }.items() if modules.re.fullmatch(pattern, type) -%}
        {%- do return(family) -%}
    {%- endfor -%}
    {%- do return('other') -%}
{% endmacro %}

{% macro spark__ldp_type_family(type) %}
    {%- set standard = modules.re.sub('^array<(.*)>$', '\\1[]', type) -%}
    {%- do return(geoldp.default__ldp_type_family({
        'int': 'integer', 'int[]': 'integer[]', 'timestamp': 'timestamp with time zone',
    }.get(standard, modules.re.sub('^(string|(var)?char)[^]]*$', 'text', standard)))) -%}
{% endmacro %}
