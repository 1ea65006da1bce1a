{# The normal quantile of a two-sided 95% interval. #}
{% macro ldp_z() %}{{ geoldp.ldp_double(1.96) }}{% endmacro %}


{#
    Adds to the rows of ldp_with_variance the standard error and the 95% score interval, which holds every true
    count c that lies within z standard errors, taken at c, of the estimate.
#}
{% macro ldp_with_interval(estimates) -%}
    {#- Few reports move an estimate in coarse, skewed steps, and the plain interval then covers as little as 84%. #}
    with steps as (
        select
            *,
            {{ geoldp.ldp_z() }} as z,
            case when estimated_variance < 20 * count_step * count_step then count_step / 2 else 0 end as half_step
        from {{ estimates }} as estimates
    ),

    anchors as (
        select
            *,
            greatest(estimated_count - half_step, lowest_estimate) as low_anchor,
            estimated_count + case when can_skew_down then half_step else 0 end as high_anchor,
            z * z * variance_linear / 2 as shift,
            z * z * (pow(variance_linear, 2) / 4 - greatest(variance_constant, 0) * variance_quadratic) as spread,
            1 - z * z * variance_quadratic as shrinkage
        from steps
    ),

    {# The roots of (anchor - c)^2 = z^2 variance(c). -#}
    roots as (
        select
            *,
            (low_anchor + shift - z * sqrt({{ geoldp.ldp_variance_at('low_anchor') }} + spread))
                / shrinkage as low_root,
            (high_anchor + shift + z * sqrt({{ geoldp.ldp_variance_at('high_anchor') }} + spread))
                / shrinkage as high_root
        from anchors
    )

    {# An estimate that no true count can be has no variance of its own, and may lie beyond a root. -#}
    select
        *,
        estimated_count / estimated_total as estimated_share,
        case when has_interval then sqrt(estimated_variance) end as standard_error,
        case when has_interval then least(low_root, estimated_count) end as ci_low,
        case when has_interval then greatest(high_root, estimated_count) end as ci_high
    from roots
{%- endmacro %}
