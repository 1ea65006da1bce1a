-- One row for each day, protocol, reason for rejection and payload index, and a marker row for each day.
{{ config(**geoldp.ldp_replace_by_day()) }}

{% set protocols, repeated = ref('ldp__protocols'), ref('int_ldp__repeated_reports') %}
{% set signatures = geoldp.ldp_tally_signatures(ref('int_ldp__report_days'), repeated) %}
{% set checked_against_another_protocol %}
    select tally_day from {{ this }} as tallies
    left join {{ protocols }} as protocols using (protocol_id)
    where tallies.protocol_fingerprint is distinct from protocols.fingerprint
{% endset %}
{% set stale_days = geoldp.ldp_stale_days(signatures, checked_against_another_protocol) %}
{% set bits_protocols = geoldp.ldp_bits_protocols(protocols) %}
{% set later_copies %}
    (select * from {{ repeated }} where reason is not null and {{ geoldp.ldp_on_days(stale_days, 'tally_day') }})
{% endset %}
{% set reports %}
    (select * from {{ ref('stg_ldp__reports') }} where {{ geoldp.ldp_on_days(stale_days) }})
{% endset %}

-- The linter cannot parse DuckDB's lambda of two arguments, which these two hold.
with loaded as (
    {{ geoldp.ldp_tally(reports, protocols, bits_protocols) }}  -- noqa: PRS
),

resent as (
    {{ geoldp.ldp_tally(later_copies, protocols, bits_protocols) }}  -- noqa: PRS
),

-- Tallying everything and taking the few later copies out again is far cheaper than removing them first.
entries as (
    select protocol_id, report_date, reason, payload_index, n_reports, n_votes, n_without_fingerprint
    from loaded
    union all
    select protocol_id, report_date, reason, payload_index, -n_reports, -n_votes, -n_without_fingerprint
    from resent
    union all
    select protocol_id, report_date, reason, null, count(*), 0, 0
    from {{ later_copies }} as later_copies
    group by protocol_id, report_date, reason
),

tallies as (
    select
        protocol_id,
        reason,
        cast(payload_index as bigint) as payload_index,
        cast(sum(n_reports) as bigint) as n_reports,
        cast(sum(n_votes) as bigint) as n_votes,
        cast(sum(n_without_fingerprint) as bigint) as n_without_fingerprint,
        {{ geoldp.ldp_tally_day() }} as tally_day
    from entries
    group by all
),

signatures as (
    {{ signatures }}
),

rewritten_days as (
    select tally_day from {{ ref('int_ldp__report_days') }}
    where {{ geoldp.ldp_on_days(stale_days, 'tally_day') }}
    {% if stale_days -%}
    union
    select tally_day from {{ this }}
    where {{ geoldp.ldp_on_days(stale_days, 'tally_day') }}
    {%- endif %}
)

select
    protocol_id,
    protocols.fingerprint as protocol_fingerprint,
    tallies.reason,
    tallies.payload_index,
    tallies.n_reports,
    tallies.n_votes,
    tallies.n_without_fingerprint,
    cast(null as string) as day_signature,
    tallies.tally_day
from tallies
left join {{ protocols }} as protocols using (protocol_id)
where tallies.n_reports != 0 or tallies.n_votes != 0

union all

select null, null, null, null, 0, 0, 0, coalesce(signatures.day_signature, ''), tally_day
from rewritten_days
left join signatures using (tally_day)
