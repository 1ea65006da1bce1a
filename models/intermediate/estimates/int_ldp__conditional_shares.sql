-- One row for each protocol over several alphabets, period, given value of one part, and value of another part.
{{ config(
    materialized='incremental',
    pre_hook="{{ geoldp.ldp_delete_outdated(geoldp.ldp_grouped_periods('margin')) }}",
    tags=['ldp_products'],
) }}
{% set z = geoldp.ldp_z() %}
{% set sides = [['part_name', 'group_name'], ['second_part', 'second_name']] %}

with new_periods as (
    {{ geoldp.ldp_not_yet_stored(geoldp.ldp_grouped_periods('margin')) }}
),

totals as (
    select * from new_periods
    inner join {{ ref('int_ldp__periods') }} using (protocol_id, period_start)
),

-- Collinear pairs are taken at the estimate, so that what is left of each variance has one slope for every sum.
sums as (
    select
        *,
        collinear_constant + collinear_slope * possible_count / scale as collinear,
        variance_constant + collinear_slope * possible_count * scale as empty_variance,
        variance_linear - collinear_slope * scale as slope
    from (
        select
            *,
            {{ geoldp.ldp_limit('estimated_count', 'estimated_total') }} as possible_count,
            estimated_total / n_reports as scale
        from {{ ref('int_ldp__group_estimates') }}
        inner join new_periods using (protocol_id, period_start, signature)
        where group_kind in ('margin', 'pair', 'map_pair')
    ) as variances
),

pairs as (
    {% for given, asked in [sides, sides[::-1]] -%}
    select
        protocol_id, period_start, n_cells, estimated_count, estimated_variance,
        collinear, empty_variance, slope,
        {{ given[0] }} as given_part,
        {{ given[1] }} as given_cell,
        {{ asked[0] }} as part_name,
        {{ asked[1] }} as cell
    from sums
    where group_kind != 'margin'
    {{ 'union all' if not loop.last }}
    {% endfor %}
),

-- The share is part / whole. Their covariance follows from the variance of the rest of the whole,
-- which is a sum of cells like any other. It gets its share of the whole's collinear pairs.
rests as (
    select
        totals.*,
        pairs.given_part, pairs.given_cell, pairs.part_name, pairs.cell,
        wholes.p,
        wholes.q,
        pairs.estimated_count as part,
        pairs.estimated_variance as part_variance,
        pairs.empty_variance as empty_part,
        wholes.estimated_count as whole,
        wholes.estimated_variance as whole_variance,
        wholes.empty_variance as empty_whole,
        pairs.slope - wholes.slope as slope_gap,
        wholes.n_cells - pairs.n_cells as n_cells,
        wholes.estimated_count - pairs.estimated_count as estimated_count,
        greatest(wholes.collinear - pairs.collinear, 0) * (wholes.n_cells - pairs.n_cells - 1)
        / (wholes.n_cells + pairs.n_cells - 1) as collinear_constant,
        0 as collinear_slope
    from pairs
    inner join sums as wholes
        on
            pairs.protocol_id = wholes.protocol_id
            and pairs.period_start = wholes.period_start
            and pairs.given_part = wholes.part_name
            and pairs.given_cell = wholes.group_name
            and wholes.group_kind = 'margin'
    inner join totals on pairs.protocol_id = totals.protocol_id and pairs.period_start = totals.period_start
),

rest_variances as (
    {{ geoldp.ldp_with_variance('rests') }}
),

-- If the true share is s, the variance of part - s * whole is that of empty sums, plus spread * s * (1 - s).
covariances as (
    select
        *,
        (empty_whole + empty_part - variance_constant) / 2 as covariance,
        (variance_linear + slope_gap) * whole as spread,
        has_interval and whole > 2 * {{ z }} * sqrt(whole_variance) as is_known,
        -- As for a cell, few reports move an estimate in coarse steps.
        part - case when part_variance < 20 * pow(count_step, 2) then count_step / 2 else 0 end as low_part,
        part + case when estimated_variance < 20 * pow(count_step, 2) then count_step / 2 else 0 end as high_part
    from rest_variances
),

-- Fieller's interval: every share s for which part - s * whole is within z standard errors, taken at s, of zero.
-- It is bounded only when the whole is clearly above zero.
quadratics as (
    select
        *,
        case when is_known then part / whole end as share,
        case when is_known then whole * whole - {{ z }} * {{ z }} * (empty_whole - spread) end as a,
        {% for end in ['low', 'high'] -%}
        {{ end }}_part * whole - {{ z }} * {{ z }} * (covariance - spread / 2) as {{ end }}_b,
        pow({{ end }}_part, 2) - {{ z }} * {{ z }} * empty_part as {{ end }}_c{{ ',' if loop.first }}
        {% endfor %}
    from covariances
),

roots as (
    select
        *,
        {{ geoldp.ldp_limit('share', 1) }} as possible_share,
        (low_b - sqrt(greatest(low_b * low_b - a * low_c, 0))) / a as low_root,
        (high_b + sqrt(greatest(high_b * high_b - a * high_c, 0))) / a as high_root
    from quadratics
)

select
    protocol_id,
    period_start,
    period_end,
    given_part,
    given_cell,
    part_name,
    cell,
    n_reports,
    share as estimated_share,
    case
        when is_known
            then sqrt(greatest(
                empty_part - 2 * share * covariance + share * share * empty_whole
                + spread * possible_share * (1 - possible_share),
                0
            )) / whole
    end as standard_error,
    case when is_known then {{ geoldp.ldp_lower_bound('low_root', 'share') }} end as ci_low,
    case when is_known then {{ geoldp.ldp_upper_bound('high_root', 'share') }} end as ci_high,
    case
        when has_interval and not is_known then 'No interval: the given value is too rare to be told from noise.'
        else interval_note
    end as interval_note,
    signature
from roots
