{#
    Adds to each row, which stands for a sum of n_cells cells, its estimate and the law of its variance. That is a
    function of the true count c, in one form for any mechanism, memoized or sampled:

        variance_constant + variance_linear c + variance_quadratic c^2

    `sums` has n_cells, support_count, p, q, the columns of ldp_period_totals, and coupled_constant and
    coupled_slope, which are 0 unless ldp_group_variances says otherwise.
#}
{% macro ldp_with_variance(sums) -%}
    {#- What a report adds to the variance of an empty sum, and what it adds to that from inside the sum. #}
    with terms as (
        select
            *,
            {%- for of in ['', 'memo_'] %}
            {%- set p, q, inside, outside = of ~ 'p', of ~ 'q', of ~ 'pair_inside', of ~ 'pair_outside' %}
            n_cells * ({{ q }} * (1 - {{ q }}) + (n_cells - 1) * ({{ outside }} - {{ q }} * {{ q }}))
                / pow({{ p }} - {{ q }}, 2) as {{ of }}empty_term,
            (1 - {{ p }} - {{ q }}) / ({{ p }} - {{ q }})
                + 2 * (n_cells - 1) * ({{ inside }} - {{ outside }} - {{ q }} * ({{ p }} - {{ q }}))
                / pow({{ p }} - {{ q }}, 2) as {{ of }}inside_term,
            {%- endfor %}
            least(n_cells, coalesce(max_ticks, 1)) as most_ticks,
            n_cells * q * n_reports as support_if_empty
        from {{ sums }} as sums
    ),

    {# Reports that share a stored answer share its noise, which so counts at most max_repeats - 1 more times. -#}
    law as (
        select
            *,
            scale * (support_count - support_if_empty) / (p - q) as estimated_count,
            scale * scale * (
                n_reports * (empty_term + (max_repeats - 1) * coalesce(memo_empty_term, 0)) + coupled_constant
            ) as variance_constant,
            scale * (inside_term + (max_repeats - 1) * coalesce(memo_inside_term, 0) + coupled_slope)
                + (scale - 1) * most_ticks as variance_linear,
            case when is_population_known then (1 - scale) / estimated_total else 0 end as variance_quadratic,
            estimated_total * most_ticks as largest_count,
            -scale * support_if_empty / (p - q) as lowest_estimate,
            scale * max_repeats / (p - q) as count_step,
            p + (n_cells - 1) * q > case when n_reports < 30 then 0.25 else 0.5 end as can_skew_down
        from terms
    ),

    limited as (select *, least(greatest(estimated_count, 0), largest_count) as possible_count from law)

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
