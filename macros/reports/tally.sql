{# Why a report is rejected, or null. The first fault that applies is the reason. #}
{% macro ldp_rejection_reason(is_well_formed, lowest, highest) -%}
    case
        when not coalesce({{ geoldp.ldp_is_dated() }}, false) then 'no_date'
        when protocols.fingerprint is null then 'unknown_protocol'
        when reports.fingerprint not in ('', protocols.fingerprint) then 'wrong_fingerprint'
        when not coalesce({{ is_well_formed }}, false) then 'malformed_payload'
        when {{ lowest }} < 0 or {{ highest }} >= protocols.index_bound then 'index_out_of_range'
    end
{%- endmacro %}


{#
    Tallies of a relation of reports, by day, protocol and reason for rejection. A counted one-integer report
    adds to n_reports and n_votes of its value. A `bits` report adds to n_reports where payload_index is null,
    and to n_votes of each of its bits.

    `reports` is a subquery, not a CTE: it is read more than once, and must not be held in memory.
#}
{% macro ldp_tally(reports, protocols) -%}
    {%- set has_bits = geoldp.ldp_look_up(protocols, "count(*) filter (where payload = 'bits')", 1) > 0 -%}
    {%- set bits_protocols = "(select protocol_id from " ~ protocols ~ " where payload = 'bits')" -%}
    {%- set bits_reason = geoldp.ldp_rejection_reason(
        'reports.value is null and ' ~ geoldp.ldp_ascends('reports.bits')
            ~ ' and coalesce(' ~ geoldp.ldp_length('reports.bits') ~ ' = protocols.bits_length, true)',
        geoldp.ldp_element('reports.bits', 1), geoldp.ldp_element('reports.bits', -1)
    ) -%}
    {#- Counting comes first, so that each check runs on a few thousand tallies and not on every report. #}
    with counted as (
        select protocol_id, report_date, fingerprint, case when bits is null then value end as value, count(*) as n_reports
        from {{ reports }} as reports
        group by protocol_id, report_date, fingerprint, case when bits is null then value end
    ),

    checked as (
        select
            reports.protocol_id, reports.report_date, reports.fingerprint, reports.value, reports.n_reports,
            {{ geoldp.ldp_rejection_reason('reports.value is not null', 'reports.value', 'reports.value') }} as reason
        from counted as reports
        left join {{ protocols }} as protocols on reports.protocol_id = protocols.protocol_id
        where protocols.payload is distinct from 'bits'
    )

    select
        protocol_id, report_date, reason,
        case when reason is null then cast(value as bigint) end as payload_index,
        n_reports,
        case when reason is null then n_reports else 0 end as n_votes,
        case when reason is null and coalesce(fingerprint, '') = '' then n_reports else 0 end as n_without_fingerprint
    from checked
    {%- if has_bits %}

    union all

    select
        protocol_id, report_date, reason, cast(null as bigint) as payload_index,
        count(*) as n_reports, 0 as n_votes,
        count(case when reason is null and coalesce(fingerprint, '') = '' then 1 end) as n_without_fingerprint
    from (
        select reports.protocol_id, reports.report_date, reports.fingerprint, {{ bits_reason }} as reason
        from {{ reports }} as reports
        inner join {{ protocols }} as protocols on reports.protocol_id = protocols.protocol_id
        where protocols.payload = 'bits'
    ) as checked_bits
    group by all

    union all

    select protocol_id, report_date, cast(null as string) as reason, payload_index, 0, count(*), 0
    from (
        select reports.protocol_id, reports.report_date, {{ geoldp.ldp_each('reports.bits') }} as payload_index
        from {{ reports }} as reports
        inner join {{ protocols }} as protocols on reports.protocol_id = protocols.protocol_id
        where protocols.payload = 'bits' and {{ bits_reason }} is null
    ) as votes
    group by protocol_id, report_date, payload_index
    {%- endif %}
{%- endmacro %}
