-- One row for each protocol, period and group of cells: the estimate of their sum, its interval and its release.
{{ config(materialized='incremental', pre_hook="{{ geoldp.ldp_delete_outdated(geoldp.ldp_group_signatures()) }}") }}
{% set group_columns = geoldp.ldp_group_columns() | join(', ') %}

with new_periods as (
    {{ geoldp.ldp_not_yet_stored(geoldp.ldp_group_signatures()) }}
),

periods as (
    select * from new_periods
    inner join {{ ref('int_ldp__periods') }} using (protocol_id, period_start)
),

protocols as (
    select protocol_id, floor, false_discovery_rate, n_parts from {{ ref('int_ldp__protocols') }}
    where protocol_id in (select new_periods.protocol_id from new_periods)
),

members as (
    select * from protocols
    inner join {{ ref('int_ldp__group_cells') }} using (protocol_id)
),

pairs as (
    select * from {{ ref('int_ldp__collinear_pairs') }}
),

cells as (
    select protocol_id, period_start, cell_index, support_count, p, q
    from {{ ref('int_ldp__cell_estimates') }}
    inner join new_periods using (protocol_id, period_start)
),

sums as (
    {{ geoldp.ldp_group_sums('members', 'pairs', 'cells', 'periods') }}
),

-- Each report had a chance to support each of the group's cells.
debiased as (
    select *, scale * {{ geoldp.ldp_debias('support_count', 'n_cells * n_reports', 'p', 'q') }} as estimated_count
    from sums
),

variances as (
    {{ geoldp.ldp_with_variance('debiased') }}
),

intervals as (
    {{ geoldp.ldp_with_interval('variances') }}
),

-- Groups are tested and ranked within their family: the regions of one set and part, a part's margins, and so on.
names as (
    select
        *,
        min(group_id) over (partition by protocol_id, group_kind, part_name, second_part, region_set) as family
    from (select distinct protocol_id, floor, false_discovery_rate, n_parts, {{ group_columns }} from members) as named
),

estimates as (
    select *, greatest(count_step, variance_linear) as step
    from intervals
    inner join names using (protocol_id, group_id)
),

-- An empty sum is tested as a Poisson count of the same variance, which is at least as skewed.
poisson_counts as (
    select
        *,
        greatest(variance_constant / (step * step), 1e-9) as empty_mean,
        1000 * (1 + (variance_constant / step + abs(estimated_count)) / step) as many
    from estimates
),

tested as (
    {{ geoldp.ldp_binomial_tail('poisson_counts', 'empty_mean + estimated_count / step', 'many', 'empty_mean / many') }}
),

controlled as (
    {{ geoldp.ldp_control_false_discoveries('tested', 'protocol_id, period_start, family') }}
),

judged as (
    select *, has_interval and is_significant and {{ geoldp.ldp_reaches_floor() }} as is_released from controlled
),

released_intervals as (
    {{ geoldp.ldp_released_intervals('judged', 'protocol_id, period_start, family', 'group_id') }}
),

ranks as (
    {{ geoldp.ldp_ranks('estimates', 'protocol_id, period_start, family', 'group_id') }}
)

select
    protocol_id, period_start, period_end, {{ group_columns }}, n_parts,
    n_cells, n_reports, support_count, p, q, max_repeats, collinear_constant, collinear_slope,
    {{ geoldp.ldp_estimate_columns() }},
    is_released, released_low, released_high, rank_low, rank_high, signature
from judged
left join released_intervals using (protocol_id, period_start, family, group_id)
left join ranks using (protocol_id, period_start, family, group_id)
order by period_start
