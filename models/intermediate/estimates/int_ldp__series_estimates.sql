-- One row for each series of several protocols, period and cell: the sum over those whose alphabet holds that cell.
{{ config(
    materialized='incremental',
    pre_hook="{{ geoldp.ldp_delete_outdated(geoldp.ldp_series_signatures()) }}",
    tags=['ldp_series'],
) }}

with new_periods as (
    {{ geoldp.ldp_not_yet_stored(geoldp.ldp_series_signatures()) }}
),

alphabets as (
    select protocol_id, {{ geoldp.ldp_lines('alphabet_digest', 'part_position') }} as digests
    from {{ ref('int_ldp__protocol_parts') }}
    group by protocol_id
),

periods as (
    select protocol_id, period_start, series, alphabet_id, digests, signature as series_signature
    from new_periods
    inner join {{ ref('int_ldp__protocols') }} using (series)
    inner join alphabets using (protocol_id)
),

-- `other` is whatever its alphabet leaves out, so it is the same place only within equal alphabets.
places as (
    select protocol_id, cell_index, is_other or cell = 'other' as is_other from {{ ref('int_ldp__cells') }}
),

estimates as (
    select *, case when is_other then digests end as other_of
    from {{ ref('int_ldp__cell_estimates') }}
    inner join periods using (protocol_id, period_start)
    inner join places using (protocol_id, cell_index)
),

-- Estimates and variances add; weighting by precision would assume that every protocol reached the same people.
-- For the interval, a further true count is taken to be spread over the protocols like their reports.
summed as (
    select
        series,
        period_start,
        period_end,
        cell,
        other_of,
        series_signature,
        min(case when is_other then alphabet_id end) as alphabet_id,
        count(*) as n_protocols,
        cast(sum(n_reports) as bigint) as n_reports,
        sum(estimated_count) as estimated_count,
        sum(estimated_total) as estimated_total,
        sum(estimated_variance) as estimated_variance,
        sum(
            variance_constant + variance_linear * estimated_count + variance_quadratic * pow(estimated_count, 2)
        ) as variance_at_estimate,
        sum(variance_linear * estimated_total) / sum(estimated_total) as variance_linear,
        sum(variance_quadratic * pow(estimated_total, 2)) / pow(sum(estimated_total), 2) as variance_quadratic,
        sum(lowest_estimate) as lowest_estimate,
        max(count_step) as count_step,
        bool_or(can_skew_down) as can_skew_down,
        bool_and(has_interval) as has_interval,
        case when count(distinct counted_unit) = 1 then min(counted_unit) else 'mixed' end as counted_unit,
        max(interval_note) as interval_note
    from estimates
    group by series, period_start, period_end, cell, other_of, series_signature
),

variances as (
    select
        *,
        variance_at_estimate - variance_linear * estimated_count - variance_quadratic * pow(estimated_count, 2)
            as variance_constant
    from summed
),

intervals as (
    {{ geoldp.ldp_with_interval('variances') }}
)

select
    series, period_start, period_end, cell, alphabet_id, n_protocols, n_reports,
    estimated_count, estimated_share, standard_error, ci_low, ci_high, counted_unit, interval_note,
    series_signature as signature
from intervals
order by period_start
