{# The first day of the report cap's period that holds report_date. #}
{% macro ldp_cap_period_start() -%}
    case report_period
        {%- for unit in ['day', 'week', 'month'] %}
        when '{{ unit }}' then {{ geoldp.ldp_start_of(unit, 'report_date') }}
        {%- endfor %}
    end
{%- endmacro %}


{#
    One row for each protocol and period: how many reports it has, what they stand for, and what the variance
    needs. `tallies` has the columns of ldp__daily_tallies, with period_start and period_end.
#}
{% macro ldp_period_totals(tallies, protocols) -%}
    with days as (
        select protocol_id, period_start, period_end, report_date, sum(n_reports) as n_reports
        from {{ tallies }}
        group by all
    ),

    periods as (
        select
            protocol_id, period_start, period_end,
            cast(sum(n_reports) as bigint) as n_reports,
            count(*) as n_days,
            count(distinct {{ geoldp.ldp_cap_period_start() }}) as n_cap_periods
        from days
        inner join {{ protocols }} as protocols using (protocol_id)
        group by all
    ),

    bounded as (
        select
            *,
            case when memo_epsilon is null then 1 else least(max_reports * n_cap_periods, n_reports) end as max_repeats,
            population * least(n_days, max_reports * n_cap_periods) as n_asked
        from periods
        inner join {{ protocols }} as protocols using (protocol_id)
    ),

    totalled as (
        select *, coalesce(greatest(n_asked, n_reports * sign(n_asked)), n_reports / coalesce(sample_rate, 1)) as total
        from bounded
    )

    select
        protocol_id, period_start, period_end, n_reports, n_asked, max_repeats, max_ticks,
        pair_inside, pair_outside, memo_p, memo_q, memo_pair_inside, memo_pair_outside,
        cast(total as double) as estimated_total,
        cast(total as double) / n_reports as scale,
        n_asked is not null as is_population_known,
        coalesce(n_reports <= n_asked, true) as has_interval,
        case
            when max_reports is null then contribution
            when max_reports * n_cap_periods = 1 then 'devices'
            when max_reports = 1 then 'device-' || report_period || 's'
            else printf('%s, at most %d a device and %s', contribution, max_reports, report_period)
        end as counted_unit,
        case
            when n_reports > n_asked then printf(
                'No interval: %d reports arrived, but the population allows for %d. Correct the population.',
                n_reports, n_asked
            )
            when max_repeats > 1 then printf(
                'Conservative: a device may have sent one stored answer up to %d times.', max_repeats
            )
        end as interval_note
    from totalled
{%- endmacro %}
