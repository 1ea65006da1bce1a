{#
    For most mechanisms, how often two cells are supported together depends only on whether the device is in
    one of them. Where a device in a third cell also lifts it from pair_outside to pair_inside, the mechanism's
    `couplings`, with these arguments, counts those ordered pairs, for each group and third cell.
    `members` has protocol_id, group_id, n_cells and cell_index. `is_brief` asks for short SQL, for a single group.
    `stored` is a table that holds `members`, if there is one, to be looked at while compiling.
#}
{% macro ldp_group_couplings(members, protocols, is_brief=false, stored=none) -%}
    select protocol_id, group_id, cell_index, cast(0 as bigint) as n_pairs, false as is_member
    from {{ members }} as members
    where false
    {%- for mechanism in geoldp.ldp_mechanisms().values() if 'couplings' in mechanism %}
    {%- set coupled = mechanism.couplings(members, protocols, is_brief, stored) %}
    {%- if coupled %}

    union all

    select * from ({{ coupled }}) as coupled where n_pairs > 0
    {%- endif %}
    {%- endfor %}
{%- endmacro %}


{#
    One row for each protocol, period and group: the estimate of its cells' sum, its variance and its interval.

    Couplings add (pair_inside - pair_outside) for each pair and each device in a third cell. Those devices are
    counted as the mean inside the group times its true count, the mean outside it times the rest, and what
    the cells' estimates show beyond the two means. The first part lets the interval follow the true count.
#}
{% macro ldp_group_variances(members, couplings, cell_variances, totals) -%}
    with sums as (
        select
            protocol_id, period_start, group_id,
            count(*) as n_cells,
            cast(sum(support_count) as bigint) as support_count,
            {#- The two cells of a single-bit question differ in p and q; a group then acts as their mean. #}
            (min(p) + max(p)) / 2 as p,
            (min(q) + max(q)) / 2 as q
        from {{ members }} as members
        inner join {{ cell_variances }} as cells using (protocol_id, cell_index)
        group by protocol_id, period_start, group_id
    ),

    wholes as (
        select protocol_id, period_start, count(*) as n_all_cells, sum(support_count) as all_support
        from {{ cell_variances }}
        group by protocol_id, period_start
    ),

    paired as (
        select
            protocol_id, period_start, group_id,
            sum(case when is_member then {{ geoldp.ldp_double('n_pairs') }} else 0 end) as pairs_inside,
            sum(case when is_member then 0 else {{ geoldp.ldp_double('n_pairs') }} end) as pairs_outside,
            sum({{ geoldp.ldp_double('n_pairs') }} * support_count) as paired_support
        from {{ couplings }} as couplings
        inner join {{ cell_variances }} as cells using (protocol_id, cell_index)
        group by protocol_id, period_start, group_id
    ),

    joined as (
        select
            *,
            coalesce(pairs_inside / n_cells, 0) as mean_inside,
            coalesce(pairs_outside / nullif(n_all_cells - n_cells, 0), 0) as mean_outside,
            (pair_inside - pair_outside) / pow(p - q, 2) as variance_a_pair
        from sums
        inner join {{ totals }} as totals using (protocol_id, period_start)
        inner join wholes using (protocol_id, period_start)
        left join paired using (protocol_id, period_start, group_id)
    ),

    coupled as (
        select
            *,
            variance_a_pair * greatest(
                mean_outside * n_reports + (
                    coalesce(paired_support, 0) - mean_inside * support_count
                    - mean_outside * (all_support - support_count)
                ) / (p - q),
                0
            ) as coupled_constant,
            variance_a_pair * (mean_inside - mean_outside) as coupled_slope
        from joined
    ),

    group_laws as ({{ geoldp.ldp_with_variance('coupled') }}),

    group_intervals as ({{ geoldp.ldp_with_interval('group_laws') }})

    select
        protocol_id, period_start, period_end, group_id, n_cells, n_reports, support_count, p, q, max_repeats,
        coupled_constant, coupled_slope,
        {{ geoldp.ldp_estimate_columns() }}
    from group_intervals
{%- endmacro %}
