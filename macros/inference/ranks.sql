{#
    The best and worst rank that the intervals allow each item in its family; 1 is the largest. An item ranks below
    all whose interval lies wholly above its own, and can rank below any whose interval reaches its own.
    No count is negative, so an interval below 0 ties with every empty item.
    The rows have ci_low, ci_high and is_other. Those with no interval, or outside the map, are left out.
#}
{% macro ldp_ranks(relation, family, item) -%}
    with ends as (
        {%- for bound, is_low in [('ci_low', 1), ('ci_high', 0)] %}
        select {{ family }}, {{ item }}, greatest({{ bound }}, 0) as bound, {{ is_low }} as is_low
        from {{ relation }}
        where ci_low is not null and not is_other
        {{- ' union all' if loop.first }}
        {%- endfor %}
    ),

    passed as (
        select *, sum(is_low) over from_top as n_lows, sum(1 - is_low) over from_top as n_highs
        from ends
        window from_top as (partition by {{ family }}
            order by bound desc, is_low asc rows between unbounded preceding and current row)
    )

    select
        {{ family }}, {{ item }},
        cast(min(n_lows) + 1 as bigint) as rank_low, cast(max(n_highs) as bigint) as rank_high
    from passed
    group by {{ family }}, {{ item }}
{%- endmacro %}
