{#
    What outlives the reports. These tables are not models, so that no refresh or project setting can drop them.
    ldp_expire makes them and only ever appends. models/staging/_staging.yml describes them.
#}

{# One of those tables, or none before the first expiry. #}
{% macro ldp_record_table(name) %}
    {%- set relation = source('geoldp', name) -%}
    {%- do return(relation if execute and load_relation(relation) else none) -%}
{% endmacro %}


{# The first day that has not expired, as ISO text, or ''. Without transactions, the tallies may be ahead. #}
{% macro ldp_cut() %}
    {%- set latest = geoldp.ldp_text('max(expired_before)') -%}
    {%- do return([
        geoldp.ldp_look_up(geoldp.ldp_record_table('ldp_expiries'), latest, ''),
        geoldp.ldp_look_up(geoldp.ldp_record_table('ldp_frozen_tallies'), latest, ''),
    ] | max) -%}
{% endmacro %}


{# Whether a report is not before the cut: by its date, or by its load time if that date is missing or in the future. #}
{% macro ldp_is_live(cut) -%}
    {%- if cut -%}
    (case
        when {{ geoldp.ldp_is_dated() }} and not is_future then report_date >= date '{{ cut }}'
        else coalesce(load_time >= {{ geoldp.ldp_day_number("date '" ~ cut ~ "'") }} * 86400000000, true)
    end)
    {%- else -%}
    true
    {%- endif -%}
{%- endmacro %}


{# A subquery for the reports that int_ldp__report_days found to be live: not expired, and not from the future. #}
{% macro ldp_countable_reports(cut, condition='true') -%}
    {%- set found = geoldp.ldp_look_up_all(ref('int_ldp__report_days'), 'sum(n_future) as n_future, max(last_load) as last_load') -%}
    {%- set n_future, last_load = found[0] if found else (1, none) -%}
    (
        select * from {{ ref('stg_ldp__reports') }}
        where {{ geoldp.ldp_is_live(cut) }} and {{ condition }}
            {#- Most tables have none from the future, and testing each row for that would slow every count. #}
            {{- ' and not is_future' if n_future != 0 }}
            {#- A project's own table can grow during a run. Those rows wait for the next. #}
            {%- if var('ldp_reports', none) and last_load is not none and model.config.materialized != 'view' %}
            and (load_order is null or load_order <= {{ last_load }})
            {%- endif %}
    )
{%- endmacro %}


{#
    For each protocol and expired day, n_late: the rows that came after it was frozen. The frozen ones may still be
    in the table. A load time tells the two apart. Without one only their number can: as many as were left there
    are taken for the frozen ones, and fewer for new ones after a deletion.
#}
{% macro ldp_late_reports(reports, cut) -%}
    with expiries as (
        select distinct protocol_id, report_date, expiry_number, n_rows_left, last_load_time
        from {{ source('geoldp', 'ldp_frozen_tallies') }}
    ),

    left_behind as (
        select *, max(expiry_number) over (partition by protocol_id, report_date) as latest_number from expiries
    ),

    compared as (
        select
            expired.protocol_id,
            expired.report_date,
            coalesce(max(n_rows_left), 0) as n_rows_left,
            count(case when load_time > last_load_time then 1 end) as n_newer,
            count(case when load_time > last_load_time then null else 1 end) as n_others,
            count(case when load_time <= last_load_time then 1 end) as n_older
        from ({{ geoldp.ldp_expired_rows(reports, cut) }}) as expired
        left join left_behind
            on {{ geoldp.ldp_same_protocol('expired', 'left_behind') }}
            and expired.report_date = left_behind.report_date
            and expiry_number = latest_number
        group by expired.protocol_id, expired.report_date
    )

    select
        protocol_id,
        report_date,
        n_newer + case when n_others >= n_rows_left then n_others - n_rows_left when n_older = 0 then n_others else 0 end
            as n_late
    from compared
{%- endmacro %}


{% macro ldp_expired_rows(reports, cut) -%}
    select protocol_id, {{ geoldp.ldp_tally_day() }} as report_date, load_time
    from {{ reports }}
    where not {{ geoldp.ldp_is_live(cut) }}
{%- endmacro %}


{% macro ldp_reason_for_late() %}case when {{ geoldp.ldp_is_dated() }} then 'expired_day' else 'no_date' end{% endmacro %}


{# A report may name no protocol. Postgres cannot hash a join on `is not distinct from`. #}
{% macro ldp_same_protocol(one, another) -%}
    coalesce('+' || {{ one }}.protocol_id, '') = coalesce('+' || {{ another }}.protocol_id, '')
{%- endmacro %}
