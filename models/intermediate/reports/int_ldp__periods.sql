-- One row for each day that has reports, with the period that holds it.
{% set period = geoldp.ldp_setting('ldp_period') %}
{% set last_days = {
    'day': 'period_start', 'week': 'period_start + 6', 'month': 'last_day(period_start)', 'all': 'latest_day',
} %}

with days as (
    select
        tally_day as report_date,
        bool_or(reason is null) as has_counted
    from {{ ref('int_ldp__tallies') }}
    where n_reports > 0 and tally_day != {{ geoldp.ldp_undated() }}
    group by tally_day
),

started as (
    select
        report_date,
        {% if period == 'all' -%}
        -- A rejected report must not stretch the period.
        coalesce(min(case when has_counted then report_date end) over (), min(report_date) over ()) as period_start,
        coalesce(max(case when has_counted then report_date end) over (), max(report_date) over ()) as latest_day
        {%- else -%}
        {{ geoldp.ldp_start_of(period, 'report_date') }} as period_start
        {%- endif %}
    from days
)

select
    report_date,
    period_start,
    {{ last_days[period] }} + 1 as period_end
from started
