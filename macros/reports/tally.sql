{# Why a report is rejected whatever its payload, or null. The first fault that applies is the reason. #}
{% macro ldp_envelope_fault() -%}
    case
        when not coalesce({{ geoldp.ldp_is_dated() }}, false) then 'no_date'
        when protocols.fingerprint is null then 'unknown_protocol'
        when reports.fingerprint not in ('', protocols.fingerprint) then 'wrong_fingerprint'
    end
{%- endmacro %}


{% macro ldp_payload_fault(is_well_formed, lowest, highest) -%}
    case
        when not coalesce({{ is_well_formed }}, false) then 'malformed_payload'
        when {{ lowest }} < 0 or {{ highest }} >= protocols.index_bound then 'index_out_of_range'
    end
{%- endmacro %}


{#
    Tallies of a relation of reports, by day, protocol and reason for rejection, still to be summed. A counted
    one-integer report adds to n_reports and n_votes of its value. A `bits` report adds to n_reports where
    payload_index is null, and to n_votes of each of its bits.

    Counting comes first. One-integer payloads are then checked on a few thousand tallies and not on every
    report, and the few faulty lists are taken out again, which spares a second check of the good ones.

    `reports` is a subquery, not a CTE: it is read more than once, and must not be held in memory.
#}
{% macro ldp_tally(reports, protocols, bits_protocols) -%}
    with counted as (
        select protocol_id, report_date, fingerprint, case when bits is null then value end as value, count(*) as n_reports
        from {{ reports }} as reports
        group by protocol_id, report_date, fingerprint, case when bits is null then value end
    ),

    {% if bits_protocols -%}
    faulty_lists as (
        select *
        from (
            select
                reports.protocol_id, reports.report_date, reports.fingerprint, reports.bits,
                {{ geoldp.ldp_payload_fault(
                    'reports.value is null and ' ~ geoldp.ldp_ascends('reports.bits')
                        ~ ' and coalesce(' ~ geoldp.ldp_length('reports.bits') ~ ' = protocols.bits_length, true)',
                    geoldp.ldp_element('reports.bits', 1), geoldp.ldp_element('reports.bits', -1)
                ) }} as reason
            {{ geoldp.ldp_from_lists(reports, protocols, bits_protocols) }}
        ) as lists
        where reason is not null
    ),
    {%- endif %}

    checked as (
        select
            reports.protocol_id, reports.report_date, reports.fingerprint, reports.n_reports,
            case when protocols.payload = 'value' then reports.value end as value,
            coalesce(
                {{ geoldp.ldp_envelope_fault() }},
                case when protocols.payload = 'value'
                    then {{ geoldp.ldp_payload_fault('reports.value is not null', 'reports.value', 'reports.value') }}
                end
            ) as reason
        from counted as reports
        left join {{ protocols }} as protocols on reports.protocol_id = protocols.protocol_id
        {%- if bits_protocols %}
        union all
        select protocol_id, report_date, fingerprint, -1, null, null from faulty_lists
        union all
        select protocol_id, report_date, fingerprint, 1, null, reason from faulty_lists
        {%- endif %}
    )

    select
        protocol_id, report_date, reason,
        case when reason is null then cast(value as bigint) end as payload_index,
        n_reports,
        case when reason is null and value is not null then n_reports else 0 end as n_votes,
        case when reason is null and coalesce(fingerprint, '') = '' then n_reports else 0 end as n_without_fingerprint
    from checked
    {%- if bits_protocols %}

    union all

    select protocol_id, report_date, null, payload_index, 0, -1, 0
    from (select protocol_id, report_date, {{ geoldp.ldp_each('bits') }} as payload_index from faulty_lists) as void_votes

    {#- Grouping every bit by a text costs more than all the rest, so a few protocols get one scan each. #}
    {%- for scanned in bits_protocols | batch(1 if bits_protocols | length <= 4 else bits_protocols | length) %}

    union all

    select protocol_id, report_date, null, payload_index, 0, count(*), 0
    from (
        select
            {{ "'" ~ scanned[0] ~ "'" if scanned | length == 1 else 'reports.protocol_id' }} as protocol_id,
            reports.report_date,
            {{ geoldp.ldp_each('reports.bits') }} as payload_index
        {{ geoldp.ldp_from_lists(reports, protocols, scanned) }}
    ) as votes
    group by protocol_id, report_date, payload_index
    {%- endfor %}
    {%- endif %}
{%- endmacro %}


{# The reports of these protocols that have no fault outside their payload. The seed check has made the ids safe to quote. #}
{% macro ldp_from_lists(reports, protocols, protocol_ids) -%}
    from {{ reports }} as reports
    inner join {{ protocols }} as protocols on reports.protocol_id = protocols.protocol_id
    where reports.protocol_id in ('{{ protocol_ids | join("', '") }}') and {{ geoldp.ldp_envelope_fault() }} is null
{%- endmacro %}
