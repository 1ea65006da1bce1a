-- One row for each day, protocol id, reason for rejection and payload index, wherever it came from.
{% set stale = geoldp.ldp_incremental('day') %}
{% set protocols, days = ref('int_ldp__protocols'), ref('int_ldp__report_days') %}
{% set reports = geoldp.ldp_live_reports(geoldp.ldp_cut(), stale.inputs) %}
{% set frozen = geoldp.ldp_record_table('ldp_frozen_tallies') %}
{% set columns = 'protocol_id, report_date, reason, payload_index, n_reports, n_votes, n_without_fingerprint' %}
{% do geoldp.ldp_refuse_bad_exports(ref('stg_ldp__tallies'), days) %}

with later_copies as (
    select * from {{ ref('int_ldp__repeated_reports') }}
    where reason is not null and {{ stale.inputs }}
),

-- The linter cannot parse DuckDB's lambda of two arguments, which this holds.
live as (
    {{ geoldp.ldp_tallies(reports, 'later_copies', protocols) }}  -- noqa: PRS
),

days as (
    select * from {{ days }}
    where {{ stale.inputs }}
),

exports as (
    select *, false as has_list
    from {{ ref('stg_ldp__tallies') }}
    where {{ stale.inputs }}
),

entries as (
    select {{ columns }}, true as is_raw, {{ geoldp.ldp_text('null') }} as protocol_fingerprint from live
    union all
    select {{ columns }}, true, null from ({{ geoldp.ldp_late_tallies('days') }}) as late
    union all
    select {{ columns }}, false, null from ({{ geoldp.ldp_checked_shapes('exports', protocols) }}) as summed
    {% if frozen -%}
    union all
    select {{ columns }}, true, protocol_fingerprint from {{ frozen }}
    where {{ stale.inputs }}
    {%- endif %}
),

-- These rules can change after a day is frozen, so they come last and can be undone.
judged as (
    select
        protocol_id, report_date, entries.payload_index, entries.n_reports, entries.n_votes,
        entries.n_without_fingerprint,
        case
            when entries.reason is not null then entries.reason
            when protocols.fingerprint is null then 'unknown_protocol'
            when entries.protocol_fingerprint != protocols.fingerprint then 'wrong_fingerprint'
            when report_date >= protocols.retired_on then 'retired_protocol'
            when entries.is_raw and days.n_summed > 0 then 'summed_elsewhere'
        end as reason
    from entries
    left join days using (protocol_id, report_date)
    left join {{ protocols }} as protocols using (protocol_id)
),

kept as (
    select {{ columns }} from judged
    where reason is null
    union all
    select protocol_id, report_date, reason, null, n_reports, 0, 0 from judged
    where reason is not null
)

{{ geoldp.ldp_summed('kept') }}
order by 2
