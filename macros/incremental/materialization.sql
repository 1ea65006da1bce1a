{#
    Replaces a model's stale keys and records them in the manifest, in one transaction. Unlike dbt's own incremental
    it removes keys that have vanished, does nothing when nothing changed, and starts afresh when the code did.
    A model that does not call ldp_incremental is replaced whole, in fewer statements than dbt's table takes.
#}
{% materialization ldp_incremental, default %}
    {%- set plan = graph.ldp_plans.pop(model.unique_id) if model.config.meta.ldp_key else geoldp.ldp_all_stale() -%}
    {%- set existing, table = load_cached_relation(this), this.incorporate(type='table') -%}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}

    {%- if plan.outputs == 'false' -%}
        {%- call statement('main') %}select 1 as is_unchanged{% endcall -%}
    {%- else -%}
        {%- do geoldp.ldp_run(geoldp.ldp_prepare()) -%}
        {%- if plan.is_whole or plan.rewrites -%}
            {%- do geoldp.ldp_replace_table(existing, table, sql) -%}
        {%- else -%}
            {%- set columns = model.columns | join(', ') if model.config.contract.enforced else '*' -%}
            {%- set fresh = 'select ' ~ columns ~ ' from (\n' ~ sql ~ '\n) as fresh where ' ~ plan.outputs -%}
            {%- do adapter.dispatch('ldp_replace_rows', 'geoldp')(table, plan.outputs, fresh) -%}
        {%- endif -%}
        {%- do geoldp.ldp_run(geoldp.ldp_analyze()) -%}
        {%- if plan.manifest -%}
            {%- do geoldp.ldp_run(*geoldp.ldp_record(plan.manifest, plan.signatures, plan.is_whole)) -%}
        {%- endif -%}
    {%- endif -%}

    {%- if config.get('grants') -%}
        {%- do apply_grants(table, config.get('grants'), should_revoke=existing is not none) -%}
    {%- endif -%}
    {%- do persist_docs(table, model) -%}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {%- do adapter.commit() -%}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {%- do return({'relations': [table]}) -%}
{% endmaterialization %}


{# Runs each statement that is not empty, in the model's transaction. #}
{% macro ldp_run() %}
    {%- for text in varargs if text -%}
        {%- call statement('step') %}{{ text }}{% endcall -%}
    {%- endfor -%}
{% endmacro %}


{# The query may read the table that it replaces. #}
{% macro ldp_replace_table(existing, table, query) %}
    {%- set draft = make_intermediate_relation(table) if existing else table -%}
    {%- do drop_relation_if_exists(load_cached_relation(draft)) if existing -%}
    {%- call statement('main') %}{{ create_table_as(false, draft, query) }}{% endcall -%}
    {%- if existing -%}
        {%- do adapter.drop_relation(existing) -%}
        {%- do adapter.rename_relation(draft, table) -%}
    {%- endif -%}
    {%- do create_indexes(table) -%}
{% endmacro %}


{% macro default__ldp_replace_rows(table, is_stale, fresh) %}
    {%- call statement('main') -%}
        delete from {{ table }} where {{ is_stale }};
        insert into {{ table }} {{ fresh }}
    {%- endcall -%}
{% endmacro %}

{#- Parquet tables cannot delete, so the other rows are copied. They are not computed again. #}
{% macro spark__ldp_replace_rows(table, is_stale, fresh) %}
    {%- do geoldp.ldp_replace_table(table, table, 'select * from {} where not {} union all {}'.format(table, is_stale, fresh)) -%}
{% endmacro %}
