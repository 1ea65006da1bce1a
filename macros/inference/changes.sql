{#
    Estimates of cells or sums as shares of a population that the devices were drawn from. The variance of such a
    share, at a true value s, is constant + linear s + quadratic s^2: the randomization's, and the luck of who
    reported. If a device sends up to `n_sent` reports, that luck counts up to n_sent times.
#}
{% macro ldp_population_shares(variances, periods, item, n_sent) -%}
    select
        protocol_id, period_start, periods.period_end, {{ item }}, estimated_share,
        periods.n_reports, periods.max_sent, periods.max_repeats, periods.is_partial, periods.n_days, periods.first_day,
        {{ geoldp.ldp_limit('estimated_share', 'most') }} as possible_share,
        most,
        count_step / periods.estimated_total as step,
        variance_constant / pow(periods.estimated_total, 2) as constant,
        (variance_linear + most) / periods.estimated_total + ({{ n_sent }} - 1) * most / periods.n_reports as linear,
        -{{ geoldp.ldp_double(n_sent) }} / periods.n_reports as quadratic
    from (select *, largest_count / estimated_total as most from {{ variances }}) as variances
    inner join {{ periods }} as periods using (protocol_id, period_start)
{%- endmacro %}


{% macro ldp_share_variance(share, of='') -%}
    greatest({{ of }}constant + ({{ of }}linear + {{ of }}quadratic * {{ share }}) * {{ share }}, 0)
{%- endmacro %}


{#
    Each item's change in share since the period before, tested within its family. `item` lists the columns that
    name it in a period, and `family` those that its family shares.

    Small counts are skewed, and periods may differ in size. So a change loses half a report in each period, and
    must stand out from the larger of two variances: at the two shares, and at their pooled one.
#}
{% macro ldp_changes(variances, periods, protocols, item, family) -%}
    {%- set variance = geoldp.ldp_share_variance -%}
    with shares as (
        {{ geoldp.ldp_population_shares(variances, periods, item | join(', '), 'coalesce(periods.max_sent, 1)') }}
    ),

    pairs as (
        select
            later.*,
            {%- for name in ['period_start', 'possible_share', 'constant', 'linear', 'quadratic'] %}
            earlier.{{ name }} as previous_{{ name }},
            {%- endfor %}
            earlier.estimated_share as previous_share,
            later.estimated_share - earlier.estimated_share as share_change,
            {{ geoldp.ldp_double('later.n_reports') }} / (earlier.n_reports + later.n_reports) as weight,
            (earlier.step + later.step) / 2 as half_step,
            {#- Part of a period has another mix of days, unless the other period has the same part. #}
            not (earlier.is_partial or later.is_partial) or (
                earlier.n_days = later.n_days
                and later.n_days
                    < {{ geoldp.ldp_day_number('later.period_end') }} - {{ geoldp.ldp_day_number('later.period_start') }}
                and earlier.first_day - earlier.period_start = later.first_day - later.period_start
            ) as is_comparable,
            protocols.false_discovery_rate
        from shares as later
        inner join shares as earlier
            on later.period_start = earlier.period_end
            {%- for name in ['protocol_id'] + item %} and later.{{ name }} = earlier.{{ name }}{% endfor %}
        inner join {{ protocols }} as protocols on later.protocol_id = protocols.protocol_id
    ),

    pooled as (
        select *, {{ geoldp.ldp_limit('previous_share + weight * share_change', 'most') }} as pooled_share from pairs
    ),

    errors as (
        select
            *,
            sqrt({{ variance('previous_possible_share', 'previous_') }} + {{ variance('possible_share') }})
                as standard_error,
            sqrt({{ variance('pooled_share', 'previous_') }} + {{ variance('pooled_share') }}) as pooled_error
        from pooled
    ),

    scored as (
        select *, (abs(share_change) - half_step) / greatest(standard_error, pooled_error, 1e-15) as z from errors
    ),

    tested as (select *, 2 * {{ geoldp.ldp_normal_tail('z') }} as p_value from scored),

    controlled as (
        {{ geoldp.ldp_control_false_discoveries('tested', (['protocol_id', 'period_start'] + family) | join(', ')) }}
    ),

    thresholds as (
        select
            *,
            pow({{ geoldp.ldp_normal_quantile('p_cut / 2') }}, 2) as z_squared,
            {{ variance('previous_possible_share', 'previous_') }} + {{ variance('previous_possible_share') }}
                as steady_variance,
            abs(previous_linear + 2 * previous_quadratic * previous_possible_share) as previous_slope,
            abs(linear + 2 * quadratic * previous_possible_share) as slope
        from controlled
    ),

    detectable as (
        select
            *,
            greatest(
                {{ geoldp.ldp_change_at_threshold('slope', 'quadratic') }},
                {{ geoldp.ldp_change_at_threshold(
                    'weight * (previous_slope + slope)', 'weight * weight * (previous_quadratic + quadratic)'
                ) }}
            ) as least_change
        from thresholds
    )

    select
        protocol_id, period_start, period_end, previous_period_start, {{ item | join(', ') }},
        previous_share, estimated_share, share_change, standard_error, p_value,
        is_comparable and is_significant as is_significant,
        case
            when is_comparable and is_significant then least(least_change, abs(share_change))
            when is_comparable then least_change
        end as detectable_change,
        case
            when not is_comparable then 'Not tested: one of the two periods is partial.'
            when max_sent is null
                then 'Not calibrated: reports have no cap, so one very active device can cause a flag.'
        end as change_note
    from detectable
{%- endmacro %}


{# The change d at which (d - half_step)^2 = z_squared (steady_variance + slope d + curve d^2). #}
{% macro ldp_change_at_threshold(slope, curve) -%}
    {%- set a, b = '(1 - z_squared * ' ~ curve ~ ')', '(half_step + z_squared * ' ~ slope ~ ' / 2)' -%}
    ({{ b }} + sqrt(greatest(pow({{ b }}, 2) + {{ a }} * (z_squared * steady_variance - half_step * half_step), 0)))
        / {{ a }}
{%- endmacro %}
