{# The normal quantile of a two-sided 95% interval. #}
{% macro ldp_z() %}cast(1.96 as double){% endmacro %}


{#
    Select-list columns from those of ldp_estimate_columns: the estimate, its standard error, and its 95% score
    interval, which holds every true count c that lies within z standard errors, taken at c, of the estimate.

    When few reports decide the estimate, it moves in coarse, skewed steps, and the plain interval covers as
    little as 84%. Then an end that the skew threatens is computed from half a step further out.
#}
{% macro ldp_interval_columns(variance=geoldp.ldp_estimated_variance()) -%}
    {%- set half_step = 'case when ' ~ variance ~ ' < 20 * count_step * count_step {} then count_step / 2 else 0 end' -%}
    estimated_count,
    estimated_count / estimated_total as estimated_share,
    case when has_interval then sqrt({{ variance }}) end as standard_error,
    {{ geoldp.ldp_score_bound('greatest(estimated_count - ' ~ half_step.format('') ~ ', lowest_estimate)', '-') }} as ci_low,
    {{ geoldp.ldp_score_bound('(estimated_count + ' ~ half_step.format('and can_skew_down') ~ ')', '+') }} as ci_high
{%- endmacro %}


{# One root of (estimate - c)^2 = z^2 variance(c). #}
{% macro ldp_score_bound(estimate, sign) -%}
    {%- set z = geoldp.ldp_z() -%}
    case when has_interval then (
        {{ estimate }} + {{ z }} * {{ z }} * variance_linear / 2
        {{ sign }} {{ z }} * sqrt(
            {{ geoldp.ldp_variance_at(estimate) }}
            + {{ z }} * {{ z }} * (pow(variance_linear, 2) / 4 - greatest(variance_constant, 0) * variance_quadratic)
        )
    ) / (1 - {{ z }} * {{ z }} * variance_quadratic) end
{%- endmacro %}
