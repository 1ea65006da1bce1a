{# Freezes the tallies and rejections of the days before a date. It deletes nothing. #}
{% macro ldp_expire(before, force=false) %}
    {%- set cut = geoldp.ldp_freeze(before, force) -%}
    {%- do adapter.commit() -%}
    {%- do log(
        'The days before ' ~ cut ~ ' are frozen. This statement deletes their reports, and those with no usable date '
        ~ 'that were loaded before then. The next run drops their ids from the models.\n'
        ~ geoldp.ldp_delete_statement(geoldp.ldp_input('ldp_reports'), cut),
        info=true
    ) -%}
{% endmacro %}


{# For `geoldp expire`, on the table that `geoldp load` fills: the same, and the deletion, in one transaction. #}
{% macro ldp_expire_and_delete(before, force=false) %}
    {%- set cut = geoldp.ldp_freeze(before, force, deletes=true) -%}
    {%- set reports = source('geoldp', 'ldp_reports') -%}
    {%- call statement('delete') -%}
        delete from {{ reports }}
        where rowid in (
            select rowid from ({{ geoldp.ldp_typed_reports(reports, also='rowid') }}) where not {{ geoldp.ldp_is_live(cut) }}
        )
    {%- endcall -%}
    {%- do adapter.commit() -%}
{% endmacro %}


{# Counts the expiring reports afresh, so that it does not matter when the models last ran. Returns the new cut. #}
{% macro ldp_freeze(before, force, deletes=false) %}
    {%- set protocols, old_cut = ref('int_ldp__protocols'), geoldp.ldp_cut() -%}
    {%- set cut = [old_cut, geoldp.ldp_checked_cut(before)] | max -%}
    {%- if not (load_relation(protocols) and load_relation(ref('stg_ldp__reports'))) -%}
        {%- do exceptions.raise_compiler_error('Build the package before its first expiry.') -%}
    {%- endif -%}
    {%- if not load_relation(ref('stg_ldp__reports')).is_view -%}
        {%- do exceptions.raise_compiler_error(
            'Nothing was expired, because stg_ldp__reports is a copy of the reports, which may lack the latest and would '
            ~ 'outlive them. Make it a view again: set +materialized under the name of your own project only, and build.'
        ) -%}
    {%- endif -%}
    {#- The view is not read, since `dbt run --empty` leaves one that shows no reports. -#}
    {%- set reports = '(' ~ geoldp.ldp_typed_reports(geoldp.ldp_input('ldp_reports')) ~ ') as all_reports' -%}
    {%- set live = '(select * from {} where {} and not is_future)'.format(reports, geoldp.ldp_is_live(old_cut)) -%}
    {%- set is_expiring = 'not ' ~ geoldp.ldp_is_live(cut) -%}
    {%- set expiring = '(select * from {} as live where {})'.format(live, is_expiring) -%}
    {%- if force is not true -%}
        {%- do geoldp.ldp_refuse_waiting_reports(expiring, protocols) -%}
    {%- endif -%}
    {%- set copies -%}
        with found as ({{ geoldp.ldp_copies(live, is_expiring) }})

        select * from ({{ geoldp.ldp_judged_copies('found', live, old_cut) }}) as judged
    {%- endset -%}

    {#- An id is remembered if it loses a copy now, and none of those that stay is the one that counts. -#}
    {%- set expired_ids -%}
        with copies as ({{ copies }})

        select distinct
            {{ geoldp.ldp_sha256('report_id') }} as id_digest,
            {{ geoldp.ldp_tally_day() }} as report_date,
            date '{{ cut }}' as expired_before
        from copies
        where not {{ is_expiring }} and report_id in (
            select report_id from copies
            group by report_id
            having bool_or({{ is_expiring }}) and not bool_or(reason is null and not {{ is_expiring }})
        )
    {%- endset -%}

    {%- set counted = load_relation(ref('int_ldp__report_tallies')) if not geoldp.ldp_setting('ldp_forget_deleted') -%}
    {%- do geoldp.ldp_finish_deletion(counted) if counted -%}
    {%- set columns = 'protocol_id, report_date, reason, payload_index, n_reports, n_votes, n_without_fingerprint' -%}
    {%- set tallies -%}
        with repeats as (select * from ({{ copies }}) as copies where reason is not null and {{ is_expiring }}),

        of_all_reports as ({{ geoldp.ldp_tally(expiring, protocols) }}),

        of_repeats as ({{ geoldp.ldp_tally('repeats', protocols) }}),

        recounted as ({{ geoldp.ldp_without_repeats('of_all_reports', 'of_repeats', 'repeats') }}),

        {% if counted -%}
        earlier as ({{ geoldp.ldp_latest_tallies(counted, geoldp.ldp_is_dated(old_cut or '1970-01-01')) }}),

        days_with_deletions as (
            select * from ({{ geoldp.ldp_days_with_deletions('earlier', live, old_cut) }}) as days
            where report_date < date '{{ cut }}'
        ),
        {%- endif %}

        rejected_by_date as (
            select protocol_id, report_date, 'future_date' as reason, count(*) as n_reports
            from {{ reports }}
            where is_future and {{ geoldp.ldp_is_live(old_cut) }} and {{ is_expiring }}
            group by protocol_id, report_date
            {%- if old_cut and geoldp.ldp_record_table('ldp_frozen_tallies') %}
            union all
            select protocol_id, report_date, {{ geoldp.ldp_reason_for_late() }}, n_late
            from ({{ geoldp.ldp_late_reports(reports, old_cut) }}) as late
            where n_late > 0
            {%- endif %}
        ),

        tallies as (
            select recounted.*, fingerprint as protocol_fingerprint
            from recounted
            left join {{ protocols }} using (protocol_id)
            {%- if counted %}
            where not exists (
                select 1 from days_with_deletions as kept
                where kept.protocol_id = recounted.protocol_id and kept.report_date = recounted.report_date
            )
            union all
            select {{ columns }}, protocol_fingerprint
            from ({{ geoldp.ldp_kept_tallies('earlier', 'days_with_deletions') }}) as kept
            {%- endif %}
            union all
            select protocol_id, report_date, reason, null, n_reports, 0, 0, null from rejected_by_date
        ),

        left_behind as (
            select protocol_id, report_date, count(*) as n_rows_left, max(load_time) as last_load_time
            from ({{ geoldp.ldp_expired_rows(reports, cut) }}) as expired
            where {{ not deletes }}
            group by protocol_id, report_date
        )

        select
            tallies.*,
            {{ geoldp.ldp_look_up(source('geoldp', 'ldp_frozen_tallies'), 'max(expiry_number)', 0) | int + 1 }}
                as expiry_number,
            date '{{ cut }}' as expired_before,
            coalesce(n_rows_left, 0) as n_rows_left,
            last_load_time
        from tallies
        left join left_behind
            on {{ geoldp.ldp_same_protocol('tallies', 'left_behind') }} and tallies.report_date = left_behind.report_date
    {%- endset -%}

    {#- Spark has no transactions. The ids go first, since they have no effect until the tallies move the cut. -#}
    {%- do geoldp.ldp_append('ldp_expired_ids', expired_ids) -%}
    {%- do geoldp.ldp_append('ldp_frozen_tallies', tallies) -%}
    {%- do geoldp.ldp_append('ldp_expiries', "select date '{}' as expired_before, timestamp '{}' as expired_at".format(
        cut, run_started_at.strftime('%Y-%m-%d %H:%M:%S')
    )) -%}
    {%- do return(cut) -%}
{% endmacro %}


{#
    A cut cannot be taken back, so one that would reject reports which are still being sent is refused. `before` is
    a date, or a number of days to keep before the earliest of the protocols' todays.
#}
{% macro ldp_checked_cut(before) %}
    {%- set limits = geoldp.ldp_look_up_all(
        ref('int_ldp__protocols'),
        'min({}) as today, min({}) as first_open_day'.format(geoldp.ldp_today(), geoldp.ldp_first_open_day()),
        'retired_on is null or retired_on > ' ~ geoldp.ldp_first_open_day(),
    ) -%}
    {%- set today, latest = (limits[0] if limits and limits[0][0] else [run_started_at.date()] * 2) | map('string') -%}
    {%- set text = before | string -%}
    {%- if before is integer and 0 <= before <= 10000 -%}
        {%- set kept = modules.datetime.date.fromisoformat(today) - modules.datetime.timedelta(days=before) -%}
        {%- set text = [kept | string, latest] | min -%}
    {%- endif -%}
    {%- if not (modules.re.fullmatch('[0-9]{4}-[0-9]{2}-[0-9]{2}', text) and '1970' < text <= latest) -%}
        {%- do exceptions.raise_compiler_error(
            'Cannot expire the days before "' ~ text ~ '". Give a date from 1970-01-01 to '
            ~ ('today, ' if latest == today else '') ~ latest ~ '. Reports are still being sent for the days from then on.'
        ) -%}
    {%- endif -%}
    {%- do return(modules.datetime.date.fromisoformat(text) | string) -%}
{% endmacro %}


{% macro ldp_refuse_waiting_reports(reports, protocols) %}
    {%- set query -%}
        select protocol_id, n_reports
        from (
            select protocol_id, count(*) as n_reports from {{ reports }} as reports
            where {{ geoldp.ldp_is_dated() }}
            group by protocol_id
        ) as counted
        where protocol_id not in (select protocol_id from {{ protocols }})
            and {{ geoldp.ldp_matches('protocol_id', '[A-Za-z0-9_.-]{1,64}') }}
        order by n_reports desc, protocol_id
        limit 3
    {%- endset -%}
    {%- set waiting = [] -%}
    {%- for protocol_id, n_reports in run_query(query).rows -%}
        {%- do waiting.append('"{}" ({:,})'.format(protocol_id, n_reports | int)) -%}
    {%- endfor -%}
    {%- if waiting -%}
        {%- do exceptions.raise_compiler_error(
            'Nothing was expired, because reports wait for a protocol that the seeds lack: ' ~ waiting | join(', ')
            ~ '. Add it and build, so that they count. To give them up for good, pass --force (in dbt, force: true).'
        ) -%}
    {%- endif -%}
{% endmacro %}


{% macro ldp_append(name, query) %}
    {%- set table = source('geoldp', name) -%}
    {%- set exists = load_relation(table) -%}
    {%- if not exists and not adapter.check_schema_exists(table.database, table.schema) -%}
        {%- do adapter.create_schema(table) -%}
    {%- endif -%}
    {%- call statement(name) -%}
        {{ geoldp.ldp_prepare() }}
        {{ 'insert into {}'.format(table) if exists else 'create table {} as'.format(table) }}
        select * from ({{ query }}) as appended
    {%- endcall -%}
{% endmacro %}
