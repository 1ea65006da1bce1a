{# Why a payload is rejected, or null. It reads `protocols.index_bound`. #}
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

    Counting comes first, and the checks then run on a few thousand tallies and not on every report.

    `reports` is a subquery, not a CTE: it is read more than once, and must not be held in memory.
    `bits_protocols` comes from ldp_bits_protocols.
#}
{% macro ldp_tally(reports, protocols, bits_protocols) -%}
    with counted as (
        select protocol_id, report_date, fingerprint, value, count(*) as n_reports, count(bits) as n_lists
        from {{ reports }} as reports
        group by protocol_id, report_date, fingerprint, value
    ),

    shapes as (
        select protocol_id, report_date, fingerprint, value, false as has_list, n_reports - n_lists as n_reports
        from counted
        where n_reports > n_lists
        union all
        select protocol_id, report_date, fingerprint, value, true, n_lists
        from counted
        where n_lists > 0
    ),

    {% if bits_protocols -%}
    votes as ({{ geoldp.ldp_list_votes(reports, bits_protocols) }}),

    faulty_lists as ({{ geoldp.ldp_faulty_lists(reports, protocols, bits_protocols, 'shapes', 'votes') }}),
    {%- endif %}

    checked as (
        select
            shapes.protocol_id, shapes.report_date, shapes.fingerprint, shapes.n_reports,
            case when protocols.payload = 'value' then shapes.value end as value,
            case
                when not coalesce({{ geoldp.ldp_is_dated() }}, false) then 'no_date'
                when protocols.fingerprint is null then 'unknown_protocol'
                when shapes.fingerprint not in ('', protocols.fingerprint) then 'wrong_fingerprint'
                when protocols.payload = 'value' then {{ geoldp.ldp_payload_fault(
                    'shapes.value is not null and not shapes.has_list', 'shapes.value', 'shapes.value'
                ) }}
            end as reason
        from shapes
        left join {{ protocols }} as protocols on shapes.protocol_id = protocols.protocol_id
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

    select protocol_id, report_date, null, payload_index, 0, n_votes, 0 from votes

    union all

    select protocol_id, report_date, null, payload_index, 0, -1, 0
    from (select protocol_id, report_date, {{ geoldp.ldp_each('bits') }} as payload_index from faulty_lists) as void_votes
    {%- endif %}
{%- endmacro %}
