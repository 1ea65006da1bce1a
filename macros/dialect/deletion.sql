{# For a hook: deletes the model's rows that meet a condition, in which the model is called `stored`. #}
{% macro ldp_delete_rows(condition) %}{{ return(adapter.dispatch('ldp_delete_rows', 'geoldp')(condition)) }}{% endmacro %}
{% macro default__ldp_delete_rows(condition) %}delete from {{ this }} as stored where {{ condition }}{% endmacro %}

{#- Parquet tables cannot delete, so the other rows are copied aside and back. They are not computed again. #}
{% macro spark__ldp_delete_rows(condition) %}
    {%- do geoldp.ldp_finish_deletion(this) -%}
    {%- set rows = 'select * from ' ~ this ~ ' as stored where ' -%}
    {%- if run_query(rows ~ condition ~ ' limit 1').rows -%}
        {%- do run_query('create table {} using parquet as {} not ({})'.format(geoldp.ldp_aside(this), rows, condition)) -%}
        {%- do geoldp.ldp_finish_deletion(this) -%}
    {%- endif -%}
{% endmacro %}


{# Completes a deletion, which an engine without transactions may have left half done. #}
{% macro ldp_finish_deletion(table) %}{% do adapter.dispatch('ldp_finish_deletion', 'geoldp')(table) %}{% endmacro %}
{% macro default__ldp_finish_deletion(table) %}{% endmacro %}
{% macro spark__ldp_finish_deletion(table) %}
    {%- set aside = geoldp.ldp_aside(table) -%}
    {%- if run_query("show tables in {} like '{}'".format(aside.without_identifier(), aside.identifier)).rows -%}
        {%- do run_query('insert overwrite table {} select * from {}'.format(table, aside)) -%}
        {%- do run_query('drop table {}'.format(aside)) -%}
    {%- endif -%}
{% endmacro %}


{% macro ldp_aside(table) %}{% do return(table.replace_path(identifier=table.identifier ~ '__kept')) %}{% endmacro %}
