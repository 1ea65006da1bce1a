-- One row for each series, period and cell: the sum over the series' protocols whose alphabet holds that cell.
{% set stale = geoldp.ldp_incremental('series_period') %}

with variances as (
    select * from {{ ref('int_ldp__cell_variances') }}
    where {{ stale.inputs }}
),

alphabets as (
    select
        protocol_id,
        {{ geoldp.ldp_lines('alphabet_digest', 'part_position') }} as digests
    from {{ ref('int_ldp__protocol_parts') }}
    group by protocol_id
),

estimates as (
    select
        variances.*,
        protocols.series,
        -- `other` is whatever its alphabet leaves out, so it is the same place only within equal alphabets.
        case when cells.is_other or cells.cell = 'other' then alphabets.digests end as other_of,
        case when cells.is_other or cells.cell = 'other' then protocols.alphabet_id end as alphabet_id
    from variances
    inner join {{ ref('int_ldp__protocols') }} as protocols on variances.protocol_id = protocols.protocol_id
    inner join alphabets on variances.protocol_id = alphabets.protocol_id
    inner join {{ ref('int_ldp__cells') }} as cells
        on variances.protocol_id = cells.protocol_id and variances.cell_index = cells.cell_index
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
        min(alphabet_id) as alphabet_id,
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
    group by series, period_start, period_end, cell, other_of
),

anchored as (
    select
        *,
        variance_at_estimate - variance_linear * estimated_count - variance_quadratic * pow(estimated_count, 2)
            as variance_constant
    from summed
),

bounded as (
    {{ geoldp.ldp_with_interval('anchored') }}
)

select
    series,
    period_start,
    period_end,
    cell,
    alphabet_id,
    n_protocols,
    n_reports,
    estimated_count,
    estimated_share,
    standard_error,
    ci_low,
    ci_high,
    counted_unit,
    interval_note
from bounded
