{# Whether an estimate reaches the floor. That counts reports, so a sample is not scaled up to pass it. #}
{% macro ldp_reaches_floor() %}estimated_count * (n_reports / estimated_total) >= floor{% endmacro %}


{# Adds is_released, rank_low and rank_high to rows of int_ldp__group_variances. A family is one table of sums. #}
{% macro ldp_with_release(sums, protocols) -%}
    with stepped as (
        select
            sums.*, protocols.floor, protocols.false_discovery_rate,
            greatest(count_step, variance_linear) as step,
            min(group_id) over (partition by sums.protocol_id, period_start, part_name, second_part, region_set)
                as family
        from {{ sums }} as sums
        inner join {{ protocols }} as protocols on sums.protocol_id = protocols.protocol_id
    ),

    {# An empty sum is tested as a Poisson count of the same variance, which is at least as skewed. -#}
    counts as (
        select
            *,
            greatest(variance_constant / (step * step), 1e-9) as empty_mean,
            1000 * (1 + (variance_constant / step + abs(estimated_count)) / step) as many
        from stepped
    ),

    tested as (
        {{ geoldp.ldp_binomial_tail('counts', 'empty_mean + estimated_count / step', 'many', 'empty_mean / many') }}
    ),

    controlled as ({{ geoldp.ldp_control_false_discoveries('tested', 'protocol_id, period_start, family') }}),

    ranks as ({{ geoldp.ldp_ranks('stepped', 'protocol_id, period_start, family', 'group_id') }})

    select *, has_interval and is_significant and {{ geoldp.ldp_reaches_floor() }} as is_released
    from controlled
    left join ranks using (protocol_id, period_start, family, group_id)
{%- endmacro %}

{# A published table of the regions that meet a condition. #}
{% macro ldp_region_table(condition) -%}
    with regions as (
        select * from {{ ref('int_ldp__group_variances') }} where group_kind = 'region' and {{ condition }}
    ),

    judged as ({{ geoldp.ldp_with_release('regions', ref('int_ldp__protocols')) }})

    select
        protocol_id, period_start, period_end, region_set, group_name as region, n_cells, n_reports,
        estimated_count, estimated_share, standard_error, ci_low, ci_high, counted_unit, interval_note,
        part_name, is_released, rank_low, rank_high, outside_share, missed_share
    from judged
{%- endmacro %}
