{# Every model calls some of these, so they are not dispatched. The adapter for Databricks builds on that for Spark. #}
{% macro ldp_is_supported() %}{{ return(target.type in ['duckdb', 'postgres', 'spark', 'databricks']) }}{% endmacro %}


{# For the models that depend on no other. They stop when they are built, so the rest of a project parses and runs. #}
{% macro ldp_refuse_unsupported() %}
    {%- if not geoldp.ldp_is_supported() and geoldp.ldp_is_building() -%}
        {%- do exceptions.raise_compiler_error(
            'geoldp runs on DuckDB, Postgres and Spark, and this target is ' ~ target.type ~ '. Leave it out with '
            ~ '`--exclude package:geoldp`. Sum the reports here, and give the sums to `geoldp load --tallies`.'
        ) -%}
    {%- elif model.name == 'stg_ldp__protocols' and geoldp.ldp_is_building()
        and model.config.materialized == 'incremental' -%}
        {%- do exceptions.raise_compiler_error(
            'This project makes the models of geoldp incremental, which would count reports again at each run. '
            ~ 'Set +materialized under the name of your own project only.'
        ) -%}
    {%- endif -%}
{% endmacro %}


{#
    Statements to run before a large query, which last for its transaction. Postgres takes most CTEs for a row or
    two, and then joins them row by row. It also spends longer compiling the long formulas than running them.
#}
{% macro ldp_prepare() -%}
    {{ 'set local enable_nestloop = off; set local jit = off;' if target.type == 'postgres' }}
{%- endmacro %}


{# A statement to run after a model. The next one reads its table long before Postgres would gather statistics. #}
{% macro ldp_analyze() -%}
    {{ 'analyze ' ~ this if target.type == 'postgres' }}
{%- endmacro %}
