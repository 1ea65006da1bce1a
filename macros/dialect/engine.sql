{# Redshift's adapter builds on that of Postgres, but has none of its lists. #}
{% macro ldp_is_supported() %}{{ return(adapter.dispatch('ldp_is_supported', 'geoldp')()) }}{% endmacro %}
{% macro default__ldp_is_supported() %}{{ return(false) }}{% endmacro %}
{% macro duckdb__ldp_is_supported() %}{{ return(true) }}{% endmacro %}
{% macro postgres__ldp_is_supported() %}{{ return(target.type != 'redshift') }}{% endmacro %}
{% macro spark__ldp_is_supported() %}{{ return(true) }}{% endmacro %}


{# For the models that depend on no other. They stop when they are built, so the rest of a project parses and runs. #}
{% macro ldp_refuse_unsupported() %}
    {%- if geoldp.ldp_is_building() and not geoldp.ldp_is_supported() -%}
        {%- do exceptions.raise_compiler_error(
            'geoldp runs on DuckDB, Postgres and Spark, and this target is ' ~ target.type ~ '. Leave it out with '
            ~ '`--exclude package:geoldp`. Sum the reports here, and give the sums to `geoldp load --tallies`.'
        ) -%}
    {%- elif geoldp.ldp_is_building() and model.name == 'stg_ldp__protocols' and model.config.materialized == 'incremental' -%}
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
{% macro ldp_prepare() %}{{ return(adapter.dispatch('ldp_prepare', 'geoldp')()) }}{% endmacro %}
{% macro default__ldp_prepare() %}{{ return('') }}{% endmacro %}
{% macro postgres__ldp_prepare() %}set local enable_nestloop = off; set local jit = off;{% endmacro %}


{# A statement to run after a model. The next one reads its table long before Postgres would gather statistics. #}
{% macro ldp_analyze() %}{{ return(adapter.dispatch('ldp_analyze', 'geoldp')()) }}{% endmacro %}
{% macro default__ldp_analyze() %}{{ return('') }}{% endmacro %}
{% macro postgres__ldp_analyze() %}{{ 'analyze ' ~ this if model.config.materialized != 'view' }}{% endmacro %}
