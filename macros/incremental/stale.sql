{#
    Makes a model incremental, and says what to compute on this run:

        {% set stale = geoldp.ldp_incremental('period', settings=['floor']) %}
        select ... from {{ ref('int_ldp__cell_variances') }} where {{ stale.inputs }}

    The rows of a model are replaced a key at a time; ldp_grain lists the kinds of key. int_ldp__manifest keeps the
    signature that each key was computed from. A key is stale when that differs from its signature now, which
    covers its grain, the same key in the incremental models that this one reads, the package's code, and
    `settings`: the vars and the protocol's columns that the model reads. No clock or load time is trusted,
    so a model that was interrupted or left out catches up by itself.

    With `rewrites` the model selects all of its rows, and may read the old ones.
#}
{% macro ldp_incremental(grain, settings=[], rewrites=false) %}
    {%- if model.resource_type == 'unit_test' -%}
        {%- do return(geoldp.ldp_all_stale()) -%}
    {%- endif -%}
    {%- if not execute -%}
        {%- do config(meta={'ldp_key': geoldp.ldp_grain(grain).key}) -%}
        {%- do ref('int_ldp__manifest') -%}
        {%- do return(geoldp.ldp_all_stale()) -%}
    {%- endif -%}
    {%- set plan, grain = geoldp.ldp_all_stale(), geoldp.ldp_grain(grain) -%}
    {%- set manifest = geoldp.ldp_manifest() if geoldp.ldp_is_building() -%}
    {%- if manifest -%}
        {%- set signatures = geoldp.ldp_signatures(grain, settings, manifest) -%}
        {%- do plan.update(geoldp.ldp_stale(grain, signatures, manifest) if geoldp.ldp_has_old_rows() else {}) -%}
        {%- do plan.update(rewrites=rewrites, manifest=manifest, signatures=signatures) -%}
    {%- endif -%}
    {#- The materialization runs in another context, and shares only the graph. From dbt 1.12 its nodes are copies. -#}
    {%- do graph.setdefault('ldp_plans', {}).update({model.unique_id: plan}) -%}
    {%- do return(plan) -%}
{% endmacro %}


{% macro ldp_all_stale() %}{% do return({'is_whole': true, 'inputs': 'true', 'outputs': 'true'}) %}{% endmacro %}


{# Whether this run may build on the model's old rows. A project can override any model's materialization. #}
{% macro ldp_has_old_rows() %}
    {%- set existing = load_relation(this) if geoldp.ldp_is_building() and model.config.materialized == 'ldp_incremental' -%}
    {%- do return(existing and existing.is_table and not should_full_refresh()) -%}
{% endmacro %}


{# Filters for the stale keys (`outputs`) and for the keys that they are computed from (`inputs`). #}
{% macro ldp_stale(grain, signatures, manifest) %}
    {%- set query -%}
        {{ geoldp.ldp_prepare() }}
        with compared as (
            select owner, first_day, coalesce(wanted.signature = stored.signature, false) as is_current
            from ({{ signatures }}) as wanted
            full join (select * from {{ manifest }} where table_name = '{{ this.identifier }}') as stored
                using (owner, first_day)
        )

        select
            owner, {{ geoldp.ldp_text('first_day') }} as first_day,
            coalesce(input_owner, owner) as input_owner,
            {{ geoldp.ldp_text('coalesce(input_day, first_day)') }} as input_day,
            is_whole
        from (
            select not bool_and(is_current) and not bool_or(is_current and owner != '*') as is_whole from compared
        ) as totals
        left join compared on not is_whole and not is_current
        left join ({{ grain.needs }}) as needs using (owner, first_day)
    {%- endset -%}
    {%- set found = run_query(query).rows -%}
    {%- if found[0].is_whole -%}
        {%- do return(geoldp.ldp_all_stale()) -%}
    {%- endif -%}
    {%- set found = found | selectattr('first_day') | list -%}
    {%- do return({
        'is_whole': false,
        'outputs': geoldp.ldp_on_keys(grain.key, found, 'owner', 'first_day'),
        'inputs': geoldp.ldp_on_keys(grain.get('input_key', grain.key), found, 'input_owner', 'input_day'),
    }) -%}
{% endmacro %}


{#
    A query for the owner, first_day and signature of every key that the model should have. The owner `*` stands for
    the table itself, so that an empty one is built again only when its code changes.
#}
{% macro ldp_signatures(grain, settings, manifest) -%}
    {%- set parents = model.depends_on.nodes | select('in', graph.nodes) | list -%}
    {%- set code = [model.checksum.checksum]
        + geoldp.values() | map(attribute='macro.macro_sql') | sort(case_sensitive=true) -%}
    {%- set tables = [] -%}
    {%- for id in parents | sort if graph.nodes[id].resource_type == 'model' -%}
        {%- do code.append(graph.nodes[id].checksum.checksum) -%}
        {%- do tables.append(graph.nodes[id].alias) -%}
    {%- endfor -%}
    {%- set columns = [] -%}
    {%- for name in settings -%}
        {%- do code.append(geoldp.ldp_setting(name)) if name.startswith('ldp_') else columns.append(name) -%}
    {%- endfor %}
    with needs as (
        {{ grain.needs }}
        union all
        select {{ geoldp.ldp_own_key("'*'", geoldp.ldp_undated(), "''") }}
    ),

    parents as (select * from {{ manifest }} where table_name in ('{{ tables | join("', '") }}')),

    parts as (
        select owner, first_day, {{ geoldp.ldp_hash(['input_owner', 'input_day', 'signature']) }} as part from needs
        {%- for day in ['needs.input_day', geoldp.ldp_undated()] %}
        union all
        select needs.owner, needs.first_day, {{ geoldp.ldp_hash(['parents.signature']) }}
        from needs
        inner join parents on parents.owner = needs.input_owner and parents.first_day = {{ day }}
        {%- endfor %}
        {%- if columns %}
        union all
        select owner, first_day, {{ geoldp.ldp_hash(['input_owner'] + columns) }}
        from needs
        inner join {{ ref('int_ldp__protocols') }} as protocols on protocols.protocol_id = needs.input_owner
        {%- endif %}
    )

    select owner, first_day, md5('{{ local_md5(code | join) }}' || {{ geoldp.ldp_text('sum(part)') }}) as signature
    from parts
    group by owner, first_day
{%- endmacro %}


{# A filter for the keys in some rows, as literals so that the engine skips the other keys' data. #}
{% macro ldp_on_keys(key, rows, owner_field, day_field) -%}
    {%- for owner, owned in rows | groupby(owner_field, case_sensitive=true) -%}
        {%- set days = owned | map(attribute=day_field) | unique | sort -%}
        {{ '(' if loop.first else ' or ' }}(
        {%- if key.owner %}{{ key.owner }} = {{ geoldp.ldp_literal(owner) }}{{ ' and ' if key.day }}{% endif -%}
        {%- if key.day %}{{ key.day }} in (date '{{ days | join("', date '") }}'){% endif -%}
        {%- if key.day == 'report_date' and days[0] in geoldp.ldp_undated() %} or not {{ geoldp.ldp_is_dated() }}{% endif -%}
        ){{ ')' if loop.last }}
    {%- else -%}
        false
    {%- endfor -%}
{%- endmacro %}
