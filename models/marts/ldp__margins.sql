-- One row for each protocol over several alphabets, period, part and value of that part.
{% set stale = geoldp.ldp_incremental('period', settings=['floor', 'false_discovery_rate']) %}

with variances as (
    select * from {{ ref('int_ldp__group_variances') }}
    where group_kind = 'margin' and {{ stale.inputs }}
),

margins as (
    select
        variances.*,
        protocols.floor,
        protocols.false_discovery_rate,
        greatest(count_step, variance_linear) as step
    from variances
    inner join {{ ref('int_ldp__protocols') }} as protocols on variances.protocol_id = protocols.protocol_id
),

-- An empty margin is tested as a Poisson count of the same variance, which is at least as skewed.
counts as (
    select
        *,
        greatest(variance_constant / (step * step), 1e-9) as empty_mean,
        1000 * (1 + (variance_constant / step + abs(estimated_count)) / step) as many
    from margins
),

tested as (
    {{ geoldp.ldp_binomial_tail('counts', 'empty_mean + estimated_count / step', 'many', 'empty_mean / many') }}
),

controlled as (
    {{ geoldp.ldp_control_false_discoveries('tested', 'protocol_id, period_start, group_set') }}
)

select
    protocol_id,
    period_start,
    period_end,
    group_set as part_name,
    group_index as part_index,
    group_name as cell,
    n_reports,
    estimated_count,
    estimated_share,
    standard_error,
    ci_low,
    ci_high,
    has_interval and is_significant and estimated_count >= floor as is_released,
    counted_unit,
    interval_note
from controlled
