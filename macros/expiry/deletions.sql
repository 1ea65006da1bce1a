{#
    Warehouses delete old rows on a schedule. A protocol's day that has lost reports keeps the tallies that
    int_ldp__report_tallies last counted, which is why that model is never refreshed in the usual way.
#}

{# The rows of that model. A run appends a new version of each day that changed, and then deletes the earlier one. #}
{% macro ldp_latest_tallies(table, condition='true') -%}
    with versions as (select * from {{ table }} where {{ condition }}),

    latest as (select report_date, max(version) as version from {{ table }} where {{ condition }} group by report_date)

    select * from versions inner join latest using (report_date, version)
{%- endmacro %}


{% macro ldp_delete_earlier_tallies() -%}
    {%- if is_incremental() -%}
        {{ geoldp.ldp_delete_rows(
            'exists (select 1 from (select distinct report_date, version from ' ~ this ~ ') as later '
            ~ 'where later.report_date = stored.report_date and later.version > stored.version)'
        ) }}
    {%- endif -%}
{%- endmacro %}


{#
    What to count on this run: `days` is a query for each day with its next signature and version, `is_changed` is a
    filter for their reports, and `is_suspect` one for those that ldp_days_with_deletions must look at.
#}
{% macro ldp_days_to_count() %}
    {%- set signatures = geoldp.ldp_tally_signatures() -%}
    {%- set forgets = geoldp.ldp_setting('ldp_forget_deleted') -%}
    {%- if not is_incremental() -%}
        {%- do geoldp.ldp_refuse_to_replace_tallies() if not forgets -%}
        {%- set days = 'select *, 1 as version from (' ~ signatures ~ ') as wanted' -%}
        {%- do return({'days': days, 'is_changed': 'true', 'is_suspect': 'false'}) -%}
    {%- endif -%}
    {%- do geoldp.ldp_finish_deletion(this) if geoldp.ldp_is_building() -%}
    {%- set days -%}
        with wanted as ({{ signatures }}),

        versions as (
            select report_date, version, signature, bool_or(has_deletions) as has_deletions
            from {{ this }}
            group by report_date, version, signature
        ),

        stored as (select *, max(version) over (partition by report_date) as latest_version from versions),

        compared as (
            select
                report_date, has_deletions,
                coalesce(wanted.signature, '') as signature,
                coalesce(version, 0) + 1 as version,
                coalesce(wanted.signature, '') != coalesce(stored.signature, '') as is_changed
            from wanted
            full join stored using (report_date)
            where version is not distinct from latest_version
        )

        select report_date, signature, version, is_changed or has_deletions as is_suspect
        from compared
        where {{ 'false' if flags.EMPTY else 'true' if flags.FULL_REFRESH else 'is_changed' }}
            {{- ' or has_deletions' if forgets and not flags.EMPTY }}
    {%- endset -%}
    {%- set found = geoldp.ldp_look_up_all(
        ref('int_ldp__repeated_reports'), geoldp.ldp_text('report_date') ~ ' as report_day, version, is_suspect', query=days
    ) -%}
    {%- set suspects = found | selectattr(2) | list if not forgets else [] -%}
    {%- do return({
        'days': days,
        'is_changed': 'true' if flags.FULL_REFRESH else geoldp.ldp_on_days(found | map('first')),
        'is_suspect': geoldp.ldp_on_days(suspects | map('first') if suspects | selectattr(1, 'gt', 1) | list else []),
    }) -%}
{% endmacro %}


{% macro ldp_refuse_to_replace_tallies() %}
    {%- if geoldp.ldp_is_building() and geoldp.ldp_look_up_all(this, '1 as found', 'has_deletions limit 1') -%}
        {%- do exceptions.raise_compiler_error(
            'This project would replace ' ~ this.identifier ~ ', which holds the only counts of deleted reports. '
            ~ 'Set +materialized and +full_refresh under the name of your own project only.'
        ) -%}
    {%- endif -%}
{% endmacro %}


{#
    The protocols' days whose tallies count reports that are gone, with n_newer: the reports that came since.
    Those cannot be told from resends of the deleted ones.

    A day is counted afresh, which counts nothing twice, in three cases that look like a deletion:
    rows that were loaded by the next day make up for the missing ones, as after an upsert; the whole day was loaded
    again; or every row is still there under another date or protocol, as after an UPDATE.
#}
{% macro ldp_days_with_deletions(tallies, reports, cut) -%}
    with counted as (
        select distinct protocol_id, report_date, protocol_fingerprint, n_loaded, last_load, checksum, has_deletions
        from {{ tallies }}
        where n_loaded > 0
    ),

    loads as (
        select protocol_id, report_date, load_order, load_time, count(*) as n_rows, sum(row_signature) as load_checksum
        from {{ reports }} as reports
        group by protocol_id, report_date, load_order, load_time
    ),

    compared as (
        select
            counted.protocol_id, counted.report_date, has_deletions, n_rows, load_checksum,
            load_order > last_load as is_newer,
            load_time < ({{ geoldp.ldp_day_number('counted.report_date') }} + 2) * 86400000000 as is_on_time,
            load_order <= (select max(last_load) from counted) as was_there
        from loads
        left join counted on loads.protocol_id = counted.protocol_id and loads.report_date = counted.report_date
    ),

    present as (
        select
            protocol_id, report_date, has_deletions as had_deletions,
            sum(n_rows) as n_present,
            sum(load_checksum) as present_checksum,
            cast(sum(case when is_newer then n_rows else 0 end) as bigint) as n_newer,
            sum(case when is_newer and is_on_time then n_rows else 0 end) as n_on_time,
            sum(case when was_there then n_rows end) as n_old,
            sum(case when was_there then load_checksum end) as old_checksum
        from compared
        group by protocol_id, report_date, has_deletions
    ),

    found as (
        select sum(n_old) as n_old, sum(old_checksum) as old_checksum from present
        where had_deletions is null or not had_deletions
    ),

    moves as (
        select coalesce(max(n_old) = sum(n_loaded) and max(old_checksum) = sum(checksum), false) as is_only_moved
        from counted
        cross join found
        where not has_deletions
    )

    select protocol_id, report_date, coalesce(n_newer, 0) as n_newer
    from counted
    left join present using (protocol_id, report_date)
    cross join moves
    where
        protocol_fingerprint is not null and {{ geoldp.ldp_is_dated(cut or '1970-01-01') }}
        and coalesce(n_present - n_newer + n_on_time, 0) < n_loaded
        and not coalesce(n_present = n_loaded and present_checksum = checksum, false)
        and (has_deletions or not (is_only_moved or coalesce(n_newer = n_present and n_present >= n_loaded, false)))
{%- endmacro %}


{# The tallies of those days: as they were, and the reports that came since as rejected. #}
{% macro ldp_kept_tallies(tallies, days) -%}
    with kept as (select * from {{ tallies }} inner join {{ days }} using (protocol_id, report_date))

    select
        protocol_id, report_date, reason, payload_index, n_reports, n_votes, n_without_fingerprint,
        protocol_fingerprint, n_loaded, last_load, checksum
    from kept
    where reason is distinct from 'expired_day'

    union all

    select distinct
        protocol_id, report_date, 'expired_day', cast(null as bigint), n_newer, 0, 0,
        protocol_fingerprint, n_loaded, last_load, checksum
    from kept
    where n_newer > 0
{%- endmacro %}
