-- One row for each protocol id, period and check of the reports as they arrived. Undated reports have no period.
{% set max_share = geoldp.ldp_setting('ldp_max_rejected_share') %}
{% set mends = {
    'no_date': 'Give every report a report_date.',
    'unknown_protocol': 'Add the protocol to the seeds; its reports then count.',
    'wrong_fingerprint': 'These devices hold another protocol under this id: ship them the current protocol file.',
    'malformed_payload': 'Run `geoldp check-client` on the app.',
    'index_out_of_range': 'Run `geoldp check-client` on the app.',
    'resent_id': 'Resends are harmless, but look at why uploads repeat.',
    'conflicting_id': 'The app reuses report ids: give each report a new random one.',
} %}

with reasons as (
    select
        tallies.protocol_id,
        periods.period_start,
        periods.period_end,
        tallies.reason,
        cast(sum(tallies.n_reports) as bigint) as n_reports,
        sum(tallies.n_without_fingerprint) as n_without_fingerprint
    from {{ ref('int_ldp__tallies') }} as tallies
    left join {{ ref('int_ldp__periods') }} as periods on tallies.tally_day = periods.report_date
    where tallies.n_reports > 0
    group by all
),

ranked as (
    select
        *,
        first_value(reason) over (
            partition by protocol_id, period_start order by reason is null asc, n_reports desc, reason asc
        ) as main_reason
    from reasons
),

intake as (
    select
        protocol_id,
        period_start,
        period_end,
        main_reason,
        cast(sum(n_reports) as bigint) as n_loaded,
        cast(sum(case when reason is null then 0 else n_reports end) as bigint) as n_rejected,
        cast(sum(n_without_fingerprint) as bigint) as n_without_fingerprint
    from ranked
    group by all
)

select
    protocol_id,
    period_start,
    period_end,
    'rejections' as check_name,
    case when n_rejected > {{ max_share }} * n_loaded then 'warn' else 'ok' end as status,
    printf('%d of %d reports were rejected', n_rejected, n_loaded) || case main_reason
        {% for reason, mend in mends.items() -%}
        when '{{ reason }}' then ', most as {{ reason }}. {{ mend }}'
        {% endfor -%}
        else '.'
    end as detail
from intake

union all

select
    protocol_id,
    period_start,
    period_end,
    'fingerprints',
    case when n_without_fingerprint > 0 then 'warn' else 'ok' end,
    case
        when n_without_fingerprint > 0 then printf(
            '%d counted reports carry no fingerprint, so a reordered alphabet on their devices would go unseen. '
            || 'Have the app send the fingerprint of its protocol file.',
            n_without_fingerprint
        )
        else 'Every counted report carries the fingerprint.'
    end
from intake
where n_rejected < n_loaded
