{# The rows of int_ldp__periods that trends are fitted to: each protocol's last whole ones, if it has three. #}
{% macro ldp_trend_window() -%}
    select *
    from (
        select
            *,
            row_number() over (partition by protocol_id order by period_start desc) as recency,
            count(*) over (partition by protocol_id) as n_whole
        from {{ ref('int_ldp__periods') }}
        where not is_partial and not is_stray
    ) as whole_periods
    where recency <= {{ geoldp.ldp_setting('ldp_trend_periods') }} and n_whole >= 3
{%- endmacro %}


{#
    The least-squares slope of each item's share over those periods; `item` and `family` are as for ldp_changes.

    Real periods differ by more than the known variance explains, so a slope must pass both a z-test on that variance
    and a t-test on the scatter around the line. Memoized periods share their noise. At worst it is the same
    throughout the early half and throughout the late half, so there the errors add, where otherwise the variances do.
#}
{% macro ldp_trends(variances, protocols, item, family) -%}
    {%- set key = (['protocol_id'] + item) | join(', ') -%}
    {%- set days_a_period = {'week': 7, 'month': 30.436875}.get(geoldp.ldp_setting('ldp_period'), 1) -%}
    {%- set day = geoldp.ldp_day_number('period_start') -%}
    with recent as ({{ geoldp.ldp_trend_window() }}),

    times as (
        select protocol_id, period_start, n_passed - avg(n_passed) over (partition by protocol_id) as moment
        from (
            select
                *, round({{ geoldp.ldp_double(day ~ ' - min(' ~ day ~ ') over (partition by protocol_id)') }}
                / {{ days_a_period }}) as n_passed
            from recent
        ) as numbered
    ),

    shares as (
        select *, moment * sqrt({{ geoldp.ldp_share_variance('possible_share') }}) as pull
        from ({{ geoldp.ldp_population_shares(variances, 'recent', item | join(', '), 'periods.max_repeats') }})
            as population_shares
        inner join times using (protocol_id, period_start)
    ),

    sums as (
        select
            {{ key }},
            min(period_start) as first_period_start,
            max(period_start) as last_period_start,
            count(*) as n_periods,
            avg(estimated_share) as mean_share,
            sum(moment * moment) as spread,
            sum(moment * estimated_share) / sum(moment * moment) as share_change_per_period,
            var_pop(estimated_share) * count(*) as scatter,
            sum(pull * pull) as fresh_variance,
            pow(sum(greatest(pull, 0)), 2) + pow(sum(least(pull, 0)), 2) as shared_variance
        from shares
        group by {{ key }}
    ),

    errors as (
        select
            sums.*,
            protocols.false_discovery_rate,
            sqrt(case when protocols.memo_epsilon is null then fresh_variance else shared_variance end)
                / spread as known_error,
            sqrt(greatest(scatter / spread - pow(share_change_per_period, 2), 0) / (n_periods - 2)) as scatter_error
        from sums
        inner join {{ protocols }} as protocols on sums.protocol_id = protocols.protocol_id
    ),

    {# No error is taken for less than 1e-12, or the rounding in a share that cannot move would pass for a trend. -#}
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
        select
            *, greatest(known_error, scatter_error) as standard_error,
            2 * {{ geoldp.ldp_normal_tail('z') }} as p_value
        from scored
    )

    {{ geoldp.ldp_control_false_discoveries('tested', (['protocol_id'] + family) | join(', ')) }}
{%- endmacro %}
