{#
    Replaces a model's stale keys and records them in the manifest, in one transaction. Unlike dbt's own incremental
    it removes keys that have vanished, does nothing when nothing changed, and starts afresh when the code did.
#}
{% materialization ldp_incremental, default %}
    {%- set plan = model.config.meta.ldp_plan -%}
    {%- set stale = geoldp.ldp_stale(plan) -%}
    {%- set existing, table = load_cached_relation(this), this.incorporate(type='table') -%}
    {%- set columns = model.columns | join(', ') if model.config.contract.enforced else '*' -%}
    {%- set fresh = 'select ' ~ columns ~ ' from (\n' ~ sql ~ '\n) as fresh where ' ~ stale.outputs -%}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}

    {%- if stale.outputs == 'false' -%}
        {%- call noop_statement('main', 'UNCHANGED') %}{{ sql }}{% endcall -%}
    {%- elif stale.is_whole or plan.rewrites -%}
        {%- do geoldp.ldp_replace_table(existing, table, sql) -%}
    {%- else -%}
        {%- do adapter.dispatch('ldp_replace_rows', 'geoldp')(table, stale.outputs, fresh) -%}
    {%- endif -%}

    {%- set manifest = geoldp.ldp_manifest() if plan.grain and stale.outputs != 'false' -%}
    {%- if manifest -%}
        {%- for text in geoldp.ldp_record(manifest, geoldp.ldp_signatures(plan, manifest), stale.is_whole) -%}
            {%- call statement('record') %}{{ text }}{% endcall -%}
        {%- endfor -%}
    {%- endif -%}

    {%- if config.get('grants') -%}
        {%- do apply_grants(table, config.get('grants'), should_revoke=existing is not none) -%}
    {%- endif -%}
    {%- do persist_docs(table, model) -%}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {%- do geoldp.ldp_commit() -%}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {%- do return({'relations': [table]}) -%}
{% endmaterialization %}


{# dbt refuses to commit when no statement has begun a transaction. #}
{% macro ldp_commit() %}
    {%- call statement('begin') %}select 1{% endcall -%}
    {%- do adapter.commit() -%}
{% endmacro %}


{# The query may read the table that it replaces. #}
{% macro ldp_replace_table(existing, table, query) %}
    {%- set draft = make_intermediate_relation(table) if existing else table -%}
    {%- do drop_relation_if_exists(load_cached_relation(draft)) -%}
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
