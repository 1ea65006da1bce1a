{# The manifest, or none if it is not built or a project has made it a view. It adds no dependency. #}
{% macro ldp_manifest() %}
    {%- set node = graph.nodes['model.geoldp.int_ldp__manifest'] -%}
    {%- set relation = adapter.get_relation(node.database, node.schema, node.alias) -%}
    {%- do return(relation if relation and node.config.materialized == 'incremental' else none) -%}
{% endmacro %}


{#
    Statements that make the manifest say that this model now holds the keys of `signatures`, a query for owner,
    first_day and signature. Unless the model was built whole, an unchanged key keeps its row.
#}
{% macro ldp_record(manifest, signatures, is_whole) %}
    {{- return(adapter.dispatch('ldp_record', 'geoldp')(manifest, signatures, is_whole)) -}}
{% endmacro %}

{% macro default__ldp_record(manifest, signatures, is_whole) %}
    {%- set is_own = "table_name = '" ~ this.identifier ~ "'" -%}
    {%- set is_same_key = 'held.owner = wanted.owner and held.first_day = wanted.first_day' -%}
    {%- set statements -%}
        delete from {{ manifest }} as held
        where {{ is_own }}
            {%- if not is_whole %}
            and not exists (
                select 1 from ({{ signatures }}) as wanted where {{ is_same_key }} and held.signature = wanted.signature
            )
            {%- endif %};

        insert into {{ manifest }}
        select owner, first_day, signature, false, '{{ this.identifier }}'
        from ({{ signatures }}) as wanted
        where not exists (select 1 from {{ manifest }} as held where {{ is_own }} and {{ is_same_key }})
    {%- endset -%}
    {%- do return([statements]) -%}
{% endmacro %}

{#- Each model has a partition, and only a dynamic overwrite is safe beside other models' writes. #}
{% macro spark__ldp_record(manifest, signatures, is_whole) %}
    {%- do return([
        "alter table {} drop if exists partition (table_name = '{}')".format(manifest, this.identifier),
        'set spark.sql.sources.partitionOverwriteMode = dynamic',
        "insert overwrite table {} select owner, first_day, signature, false, '{}' from ({}) as wanted".format(
            manifest, this.identifier, signatures
        ),
    ]) -%}
{% endmacro %}


{#
    For a data test: a filter that leaves out the keys that `geoldp build` has tested and published as they are.
    `dbt test` leaves out nothing.
#}
{% macro ldp_is_unpublished(relation) %}
    {%- set node = graph.nodes.get('model.geoldp.' ~ relation.identifier) if execute and flags.WHICH == 'build' -%}
    {%- set key = node.config.meta.ldp_key if node and 'incremental' in node.config.materialized -%}
    {%- set manifest = geoldp.ldp_manifest() if key -%}
    {%- if not manifest -%}
        {%- do return('true') -%}
    {%- endif -%}
    {%- set query -%}
        with own as (select * from {{ manifest }} where table_name = '{{ relation.identifier }}')

        select owner, {{ geoldp.ldp_text('first_day') }} as first_day, n_published
        from (select count(case when is_published then 1 end) as n_published from own) as totals
        left join own on n_published > 0 and not is_published
    {%- endset -%}
    {%- set found = run_query(query).rows -%}
    {%- if found[0].n_published == 0 -%}
        {%- do return('true') -%}
    {%- endif -%}
    {%- do return(geoldp.ldp_on_keys(key, found | selectattr('first_day') | list, 'owner', 'first_day')) -%}
{% endmacro %}
