-- One row for each protocol, cell and period that directly follows another with reports.
{% set stale = geoldp.ldp_incremental('period_and_previous', settings=['false_discovery_rate']) %}

-- A report from the population supports a cell at a rate that is linear in the cell's share. So shares are compared
-- through those rates, whose variance holds both the randomization and the luck of who reported.
-- Repeats of a memoized answer shrink the sample. Answers shared between periods only steady the difference.
with samples as (
    select
        protocol_id, period_start, period_end, cell_index, cell,
        p - q as gap,
        estimated_share,
        {{ geoldp.ldp_double('n_reports') }} / max_repeats as size,
        {{ geoldp.ldp_double('support_count') }} / n_reports as rate,
        q + (p - q) * {{ geoldp.ldp_limit('estimated_share', 1) }} as possible_rate
    from {{ ref('int_ldp__cell_variances') }}
    where {{ stale.inputs }}
),

pairs as (
    select
        later.protocol_id, later.period_start, later.period_end, later.cell_index, later.cell,
        earlier.period_start as previous_period_start,
        earlier.estimated_share as previous_share,
        later.estimated_share,
        later.estimated_share - earlier.estimated_share as share_change,
        sqrt(
            earlier.possible_rate * (1 - earlier.possible_rate) / earlier.size
            + later.possible_rate * (1 - later.possible_rate) / later.size
        ) / later.gap as standard_error,
        earlier.size as earlier_size,
        later.size as later_size,
        (earlier.rate * earlier.size + later.rate * later.size) / (earlier.size + later.size) as pooled_rate,
        abs(later.rate - earlier.rate) * earlier.size * later.size / (earlier.size + later.size) - 0.5 as surplus,
        sign(later.rate - earlier.rate) as direction,
        protocols.false_discovery_rate
    from samples as later
    inner join samples as earlier
        on
            later.protocol_id = earlier.protocol_id
            and later.cell_index = earlier.cell_index
            and later.period_start = earlier.period_end
    inner join {{ ref('int_ldp__protocols') }} as protocols on later.protocol_id = protocols.protocol_id
),

-- The likelihood ratio of the two-by-two table, with a continuity correction, stays true for small counts
-- and unequal periods. A change must pass it as well as stand out against its standard error.
scored as (
    select
        *,
        case when surplus > 0 then least(abs(share_change) / standard_error, sqrt(greatest(
            {% for size, sign in [('later_size', '+'), ('earlier_size', '-')] -%}
            {{ '+' if not loop.first }}
            {{ geoldp.ldp_deviance('%s * pooled_rate %s direction * surplus' % (size, sign), size ~ ' * pooled_rate') }}
            + {{ geoldp.ldp_deviance(
                '%s * (1 - pooled_rate) - (%sdirection * surplus)' % (size, sign), size ~ ' * (1 - pooled_rate)'
            ) }}
            {% endfor -%}
            , 0
        ))) else 0 end as z
    from pairs
),

tested as (
    select
        *,
        2 * {{ geoldp.ldp_normal_tail('z') }} as p_value
    from scored
),

controlled as (
    {{ geoldp.ldp_control_false_discoveries('tested', 'protocol_id, period_start') }}
)

select
    protocol_id,
    period_start,
    period_end,
    previous_period_start,
    cell_index,
    cell,
    previous_share,
    estimated_share,
    share_change,
    standard_error,
    p_value,
    is_significant,
    least(
        {{ geoldp.ldp_normal_quantile('p_cut / 2') }} * standard_error,
        case when is_significant then abs(share_change) end
    ) as detectable_change
from controlled
