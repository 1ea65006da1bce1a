-- One row for each protocol and cell or region: the least-squares slope of its share over the last whole periods.
{% set item = 'protocol_id, family, cell_index, cell, part_name, region_set, region' %}
{% set days_a_period = {'week': 7, 'month': 30.436875}.get(geoldp.ldp_setting('ldp_period'), 1) %}
{% set day = geoldp.ldp_day_number('period_start') %}

with whole_periods as (
    select
        *,
        row_number() over (partition by protocol_id order by period_start desc) as recency,
        count(*) over (partition by protocol_id) as n_whole
    from {{ ref('int_ldp__periods') }}
    where not is_partial and not is_stray
),

recent_periods as (
    select
        *,
        round(
            {{ geoldp.ldp_double(day ~ ' - min(' ~ day ~ ') over (partition by protocol_id)') }} / {{ days_a_period }}
        ) as n_passed
    from whole_periods
    where recency <= {{ geoldp.ldp_setting('ldp_trend_periods') }} and n_whole >= 3
),

periods as (
    select *, n_passed - avg(n_passed) over (partition by protocol_id) as moment from recent_periods
),

shares as (
    {{ geoldp.ldp_population_shares('periods', 'max_repeats') }}
),

weighted as (
    select *, moment * sqrt({{ geoldp.ldp_share_variance('possible_share') }}) as weighted_error from shares
),

-- Memoized periods share their noise. At worst it is the same throughout the early half and throughout the late half,
-- so there the errors add, where otherwise the variances do.
sums as (
    select
        {{ item }},
        min(period_start) as first_period_start,
        max(period_start) as last_period_start,
        count(*) as n_periods,
        avg(estimated_share) as mean_share,
        sum(moment * moment) as spread,
        sum(moment * estimated_share) / sum(moment * moment) as share_change_per_period,
        var_pop(estimated_share) * count(*) as scatter,
        sum(weighted_error * weighted_error) as fresh_variance,
        pow(sum(greatest(weighted_error, 0)), 2) + pow(sum(least(weighted_error, 0)), 2) as shared_variance
    from weighted
    group by {{ item }}
),

errors as (
    select
        sums.*,
        false_discovery_rate,
        sqrt(case when memo_epsilon is null then fresh_variance else shared_variance end) / spread as known_error,
        sqrt(greatest(scatter / spread - pow(share_change_per_period, 2), 0) / (n_periods - 2)) as scatter_error
    from sums
    inner join {{ ref('int_ldp__protocols') }} using (protocol_id)
),

-- Real periods differ by more than the known variance explains, so a slope must pass both a z-test on that variance
-- and a t-test on the scatter around the line. No error is taken for less than 1e-12, or the rounding in a share
-- that cannot move would pass for a trend.
scored as (
    select
        *,
        least(
            abs(share_change_per_period) / greatest(known_error, 1e-12),
            {{ geoldp.ldp_student_as_normal(
                'share_change_per_period / greatest(scatter_error, 1e-12)', 'n_periods - 2'
            ) }}
        ) as z
    from errors
),

tested as (
    select *, 2 * {{ geoldp.ldp_normal_tail('z') }} as p_value from scored
),

controlled as (
    {{ geoldp.ldp_control_false_discoveries('tested', 'protocol_id, family') }}
)

select
    protocol_id, cell_index, cell, part_name, region_set, region,
    first_period_start, last_period_start, n_periods, mean_share, share_change_per_period,
    greatest(known_error, scatter_error) as standard_error,
    p_value, is_significant
from controlled
