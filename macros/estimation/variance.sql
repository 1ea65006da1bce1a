{#
    The variance of an estimate is a function of the true count c:

        variance_constant + variance_linear c + variance_quadratic c^2

    That one form covers a cell or a sum of cells, under any mechanism, memoized or sampled.
#}

{# A value limited to [0, most]. Unlike least and greatest, it keeps a null. #}
{% macro ldp_limit(value, most) -%}
    (case when ({{ value }}) < 0 then 0 when ({{ value }}) > ({{ most }}) then ({{ most }}) else ({{ value }}) end)
{%- endmacro %}


{# What each report adds to the variance of an empty cell. #}
{% macro ldp_empty_variance(p, q) -%}
    {%- set p, q = geoldp.ldp_double(p), geoldp.ldp_double(q) -%}
    ({{ q }} * (1 - {{ q }}) / pow({{ p }} - {{ q }}, 2))
{%- endmacro %}


{# What a report adds to that when its device is in the cell. #}
{% macro ldp_variance_slope(p, q) -%}
    {%- set p, q = geoldp.ldp_double(p), geoldp.ldp_double(q) -%}
    ((1 - {{ p }} - {{ q }}) / ({{ p }} - {{ q }}))
{%- endmacro %}


{# What each report adds to the variances of all d cells together. Mechanisms are tuned to make this least. #}
{% macro ldp_total_variance(p, q, d) -%}
    ({{ d }} * {{ geoldp.ldp_empty_variance(p, q) }} + {{ geoldp.ldp_variance_slope(p, q) }})
{%- endmacro %}


{# The same two terms for a sum of m cells, from the columns p, q, pair_inside and pair_outside under a prefix. #}
{% macro ldp_sum_terms(m, prefix) %}
    {%- set p, q, inside, outside = prefix ~ 'p', prefix ~ 'q', prefix ~ 'pair_inside', prefix ~ 'pair_outside' -%}
    {%- set gap = '(' ~ p ~ ' - ' ~ q ~ ')' -%}
    {%- set empty -%}
        ({{ m }} * {{ geoldp.ldp_empty_variance(p, q) }}
            + {{ m }} * ({{ m }} - 1) * ({{ outside }} - {{ q }} * {{ q }}) / pow({{ gap }}, 2))
    {%- endset -%}
    {%- set slope -%}
        ({{ geoldp.ldp_variance_slope(p, q) }}
            + 2 * ({{ m }} - 1) * ({{ inside }} - {{ outside }} - {{ q }} * {{ gap }}) / pow({{ gap }}, 2))
    {%- endset -%}
    {%- do return({'empty': empty, 'slope': slope}) -%}
{% endmacro %}


{#
    Select-list columns for a sum of m cells: its estimate and the law of its variance. They read support_count
    and the columns of ldp_period_totals. `coupled` and `coupled_slope` are what ldp_group_couplings adds.

    Memoized reports that share a stored answer share its noise. No answer is sent more than max_repeats
    times, so that noise counts at most max_repeats - 1 more times.
#}
{% macro ldp_estimate_columns(m, coupled=0, coupled_slope=0) -%}
    {%- set fresh, stored = geoldp.ldp_sum_terms(m, ''), geoldp.ldp_sum_terms(m, 'memo_') -%}
    {%- set ticks = 'least(' ~ m ~ ', coalesce(max_ticks, 1))' -%}
    scale * {{ geoldp.ldp_debias('support_count', m ~ ' * n_reports', 'p', 'q') }} as estimated_count,
    scale * scale * (
        n_reports * ({{ fresh.empty }} + coalesce((max_repeats - 1) * {{ stored.empty }}, 0)) + {{ coupled }}
    ) as variance_constant,
    scale * ({{ fresh.slope }} + coalesce((max_repeats - 1) * {{ stored.slope }}, 0) + {{ coupled_slope }})
        + (scale - 1) * {{ ticks }} as variance_linear,
    case when is_population_known then (1 - scale) / estimated_total else 0 end as variance_quadratic,
    estimated_total * {{ ticks }} as largest_count,
    scale * {{ geoldp.ldp_debias(0, m ~ ' * n_reports', 'p', 'q') }} as lowest_estimate,
    scale * max_repeats / (p - q) as count_step,
    p + ({{ m }} - 1) * q > case when n_reports < 30 then 0.25 else 0.5 end as can_skew_down
{%- endmacro %}


{% macro ldp_variance_at(count) -%}
    greatest(variance_constant + variance_linear * {{ count }} + variance_quadratic * pow({{ count }}, 2), 0)
{%- endmacro %}


{# The variance at the estimate, limited to what a true count can be. #}
{% macro ldp_estimated_variance() -%}
    {{ geoldp.ldp_variance_at(geoldp.ldp_limit('estimated_count', 'largest_count')) }}
{%- endmacro %}
