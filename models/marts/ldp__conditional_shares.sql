-- One row for each protocol over several alphabets, period, given value of one part, and value of another part.
{% set stale = geoldp.ldp_incremental('period') %}
{% set z = geoldp.ldp_z() %}

with sums as (
    select
        *,
        coupled_constant
        + coupled_slope * {{ geoldp.ldp_limit('estimated_share', 1) }} * n_reports as coupled
    from {{ ref('int_ldp__group_variances') }}
    where group_kind in ('margin', 'pair') and {{ stale.inputs }}
),

pairs as (
    {% for given, asked in [('group', 'second'), ('second', 'group')] -%}
    select
        protocol_id, period_start, n_cells, support_count, estimated_count, estimated_variance, coupled,
        {{ given }}_set as given_part,
        {{ given }}_name as given_cell,
        {{ asked }}_set as part_name,
        {{ asked }}_name as cell
    from sums
    where group_kind = 'pair'
    {{ 'union all' if not loop.last }}
    {% endfor %}
),

-- The share is part / whole. Their covariance follows from the variance of the rest of the whole,
-- which is a sum of cells like any other. Its couplings are taken as its pairs' share of the whole's.
rests as (
    select
        totals.*,
        pairs.given_part, pairs.given_cell, pairs.part_name, pairs.cell,
        wholes.p,
        wholes.q,
        pairs.estimated_count as part,
        pairs.estimated_variance as part_variance,
        wholes.estimated_count as whole,
        wholes.estimated_variance as whole_variance,
        wholes.n_cells - pairs.n_cells as n_cells,
        wholes.support_count - pairs.support_count as support_count,
        greatest(wholes.coupled - pairs.coupled, 0) * (wholes.n_cells - pairs.n_cells - 1)
        / (wholes.n_cells + pairs.n_cells - 1) as coupled_constant,
        0 as coupled_slope
    from pairs
    inner join sums as wholes
        on
            pairs.protocol_id = wholes.protocol_id
            and pairs.period_start = wholes.period_start
            and pairs.given_part = wholes.group_set
            and pairs.given_cell = wholes.group_name
            and wholes.group_kind = 'margin'
    inner join {{ ref('int_ldp__periods') }} as totals
        on pairs.protocol_id = totals.protocol_id and pairs.period_start = totals.period_start
),

rest_variances as (
    {{ geoldp.ldp_with_variance('rests') }}
),

covariances as (
    select
        *,
        (whole_variance + part_variance - estimated_variance) / 2 as covariance
    from rest_variances
),

-- Fieller's interval: every share s for which part - s * whole is within z standard errors of zero.
-- It is bounded only when the whole is clearly above zero.
quadratics as (
    select
        *,
        has_interval and whole > 2 * {{ z }} * sqrt(whole_variance) as is_known,
        whole * whole - {{ z }} * {{ z }} * whole_variance as a,
        part * whole - {{ z }} * {{ z }} * covariance as b,
        part * part - {{ z }} * {{ z }} * part_variance as c
    from covariances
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
    case when is_known then part / whole end as estimated_share,
    case
        when is_known
            then sqrt(greatest(
                part_variance - 2 * part / whole * covariance + pow(part / whole, 2) * whole_variance, 0
            )) / whole
    end as standard_error,
    case when is_known then (b - sqrt(greatest(b * b - a * c, 0))) / a end as ci_low,
    case when is_known then (b + sqrt(greatest(b * b - a * c, 0))) / a end as ci_high,
    case
        when has_interval and not is_known then 'No interval: the given value is too rare to be told from noise.'
        else interval_note
    end as interval_note
from quadratics
