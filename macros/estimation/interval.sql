{# The normal quantile of a two-sided 95% interval. #}
{% macro ldp_z() %}{{ geoldp.ldp_double(1.96) }}{% endmacro %}


{#
    Adds to the rows of ldp_with_variance the standard error and the 95% score interval, which holds every true
    count c that lies within z standard errors, taken at c, of the estimate.
#}
{% macro ldp_with_interval(estimates, z=none) -%}
    {#- Few reports move an estimate in coarse, skewed steps. Without a continuity correction it then covers 84%. #}
    with steps as (
        select
            *,
            {{ z or geoldp.ldp_z() }} as z,
            case when estimated_variance < 20 * count_step * count_step then count_step / 2 else 0 end as half_step
        from {{ estimates }}
    ),

    corrected as (
        select
            *,
            greatest(estimated_count - half_step, lowest_estimate) as low_count,
            estimated_count + case when can_skew_down then half_step else 0 end as high_count,
            z * z * variance_linear / 2 as shift,
            z * z * (pow(variance_linear, 2) / 4 - greatest(variance_constant, 0) * variance_quadratic) as spread,
            1 - z * z * variance_quadratic as shrinkage
        from steps
    ),

    {# The roots of (count - c)^2 = z^2 variance(c). -#}
    roots as (
        select
            *,
            (low_count + shift - z * sqrt({{ geoldp.ldp_variance_at('low_count') }} + spread)) / shrinkage as low_root,
            (high_count + shift + z * sqrt({{ geoldp.ldp_variance_at('high_count') }} + spread)) / shrinkage as high_root
        from corrected
    )

    select
        *,
        estimated_count / estimated_total as estimated_share,
        case when has_interval then sqrt(estimated_variance) end as standard_error,
        case when has_interval then {{ geoldp.ldp_lower_bound('low_root', 'estimated_count') }} end as ci_low,
        case when has_interval then {{ geoldp.ldp_upper_bound('high_root', 'estimated_count') }} end as ci_high
    from roots
{%- endmacro %}


{#
    An estimate that no true count can be may lie beyond a root, and the interval is then stretched to hold it.
    Unlike least and greatest, these keep a root that is null or NaN, for the data tests to find.
#}
{% macro ldp_lower_bound(root, estimate) -%}
    case when {{ root }} between {{ estimate }} and 1e300 then {{ estimate }} else {{ root }} end
{%- endmacro %}

{% macro ldp_upper_bound(root, estimate) -%}
    case when {{ root }} between -1e300 and {{ estimate }} then {{ estimate }} else {{ root }} end
{%- endmacro %}
