{#
    Adds to each row, whose estimated_count is that of a sum of n_cells cells, the variance of that estimate. It is a
    function of the true count c, in one form for any mechanism, memoized or sampled:

        variance_constant + variance_linear c + variance_quadratic c^2

    The rows come from ldp_support_counts or ldp_group_sums.
#}
{% macro ldp_with_variance(estimates) -%}
    {#- What a report adds to the variance of an empty sum, and what it adds to that from inside the sum. #}
    with terms as (
        select
            *,
            {%- for of in ['', 'memo_'] %}
            {%- set p, q, inside, outside = of ~ 'p', of ~ 'q', of ~ 'pair_inside', of ~ 'pair_outside' %}
            n_cells * (
                {{ geoldp.ldp_empty_variance(p, q) }}
                + (n_cells - 1) * ({{ outside }} - {{ q }} * {{ q }}) / pow({{ p }} - {{ q }}, 2)
            ) as {{ of }}empty_term,
            {{ geoldp.ldp_variance_slope(p, q) }}
                + 2 * (n_cells - 1) * ({{ inside }} - {{ outside }} - {{ q }} * ({{ p }} - {{ q }}))
                / pow({{ p }} - {{ q }}, 2) as {{ of }}inside_term,
            {%- endfor %}
            least(n_cells, coalesce(max_ticks, 1)) as most_ticks
        from {{ estimates }}
    ),

    {# Reports that share a stored answer share its noise, which so counts at most max_repeats - 1 more times. -#}
    coefficients as (
        select
            *,
            scale * scale * (
                n_reports * (empty_term + (max_repeats - 1) * coalesce(memo_empty_term, 0)) + collinear_constant
            ) as variance_constant,
            scale * (inside_term + (max_repeats - 1) * coalesce(memo_inside_term, 0) + collinear_slope)
                + (scale - 1) * most_ticks as variance_linear,
            case when is_population_known then (1 - scale) / estimated_total else 0 end as variance_quadratic,
            estimated_total * most_ticks as largest_count,
            scale * {{ geoldp.ldp_debias(0, 'n_cells * n_reports', 'p', 'q') }} as lowest_estimate,
            scale * max_repeats / (p - q) as count_step,
            p + (n_cells - 1) * q > case when n_reports < 30 then 0.25 else 0.5 end as can_skew_down
        from terms
    ),

    limited as (select *, {{ geoldp.ldp_limit('estimated_count', 'largest_count') }} as possible_count from coefficients)

    select *, {{ geoldp.ldp_variance_at('possible_count') }} as estimated_variance from limited
{%- endmacro %}


{% macro ldp_variance_at(count) -%}
    greatest(variance_constant + variance_linear * {{ count }} + variance_quadratic * pow({{ count }}, 2), 0)
{%- endmacro %}


{# What a model keeps of ldp_with_variance and ldp_with_interval. #}
{% macro ldp_estimate_columns() -%}
    estimated_count, estimated_share, standard_error, ci_low, ci_high, estimated_total, estimated_variance,
    variance_constant, variance_linear, variance_quadratic, largest_count, lowest_estimate, count_step, can_skew_down,
    has_interval, counted_unit, interval_note
{%- endmacro %}
