-- One row for each day, protocol id, reason for rejection and payload index of the reports that have not expired.
{{ config(materialized='incremental', full_refresh=false, post_hook="{{ geoldp.ldp_delete_earlier_tallies() }}") }}
{% set cut, to_count = geoldp.ldp_cut(), geoldp.ldp_days_to_count() %}
{% set protocols, report_days = ref('int_ldp__protocols'), ref('int_ldp__report_days') %}
{% set reports = geoldp.ldp_countable_reports(cut, to_count.is_changed) %}
{% set may_have_lists = geoldp.ldp_may_hold_lists(ref('stg_ldp__reports'), 'bits') %}
{% do geoldp.ldp_refuse_bad_exports(ref('stg_ldp__tallies'), report_days) %}

with days as (
    {{ to_count.days }}
),

repeats as (
    select * from {{ ref('int_ldp__repeated_reports') }}
    where {{ to_count.is_changed }}
),

-- The linter cannot parse DuckDB's lambda of two arguments, which these hold.
of_all_reports as (
    {{ geoldp.ldp_tally(reports, protocols, may_have_lists) }}  -- noqa: PRS
),

of_repeats as (
    {{ geoldp.ldp_tally('repeats', protocols) }}  -- noqa: PRS
),

-- Tallying everything and taking the few repeats out again is far cheaper than removing them first.
tallies as (
    {{ geoldp.ldp_without_repeats('of_all_reports', 'of_repeats', 'repeats') }}
),

loads as (
    select * from {{ report_days }}
),

counted as (
    select
        tallies.*, loads.protocol_fingerprint, loads.n_live as n_loaded, loads.last_load, loads.checksum,
        false as has_deletions
    from tallies
    inner join loads on {{ geoldp.ldp_same_protocol('tallies', 'loads') }} and tallies.report_date = loads.report_date
)

{%- if to_count.is_suspect != 'false' %},

earlier as (
    {{ geoldp.ldp_latest_tallies(this, to_count.is_suspect) }}
),

days_with_deletions as (
    {{ geoldp.ldp_days_with_deletions('earlier', geoldp.ldp_countable_reports(cut, to_count.is_suspect), cut) }}
),

counted_or_kept as (
    select * from counted
    where not exists (
        select 1 from days_with_deletions as kept
        where kept.protocol_id = counted.protocol_id and kept.report_date = counted.report_date
    )
    union all
    select *, true from ({{ geoldp.ldp_kept_tallies('earlier', 'days_with_deletions') }}) as kept
)
{%- endif %}

-- A day that has no reports left gets a row with no counts, to replace its earlier version.
select
    protocol_id, report_date, reason, payload_index, n_reports, n_votes, n_without_fingerprint,
    protocol_fingerprint, n_loaded, last_load, checksum, has_deletions, signature, version
from days
left join {{ 'counted_or_kept' if to_count.is_suspect != 'false' else 'counted' }} using (report_date)
order by report_date
