-- One row for each device, protocol and day with reports that carry a device id. It is never published.
{{ config(materialized='table', tags=['ldp_device_ids']) }}
{% set first_paid_on = "case when pick = 'random' then " ~ geoldp.ldp_cap_period_start() ~ ' else report_date end' %}

with reports as (
    select * from {{ ref('int_ldp__device_reports') }}
),

protocols as (
    select * from {{ ref('int_ldp__protocols') }}
),

days as (
    select
        reports.*,
        protocols.budget,
        protocols.budget_days,
        protocols.max_reports,
        protocols.time_zone,
        -- A random pick is paid for at its period's first answer, which may be before its date.
        {{ geoldp.ldp_day_number(first_paid_on) }} as first_paid_day,
        {{ geoldp.ldp_cap_period_start() }} as cap_period_start,
        {{ geoldp.ldp_day_number('report_date') }} as day_number
    from reports
    inner join protocols on reports.protocol_id = protocols.protocol_id
),

-- A device keeps one ledger, so every protocol's spend counts against each budget.
windows as (
    select
        days.device_id,
        days.protocol_id,
        days.report_date,
        sum(earlier.spend) as spend_in_window
    from days
    inner join days as earlier
        on
            days.device_id = earlier.device_id
            and days.day_number >= earlier.day_number
            and (
                (days.protocol_id = earlier.protocol_id and days.day_number = earlier.day_number)
                -- Only what was surely paid within the window counts, and local days need not last 24 hours.
                or earlier.first_paid_day > days.day_number - days.budget_days
                + case when earlier.time_zone = 'UTC' and days.time_zone = 'UTC' then 0 else 1 end
            )
    group by days.device_id, days.protocol_id, days.report_date
),

audited as (
    select
        *,
        sum(n_reports) over (partition by device_id, protocol_id, cap_period_start) as n_in_cap_period
    from days
    left join windows using (device_id, protocol_id, report_date)
)

select
    device_id,
    protocol_id,
    report_date,
    n_reports,
    spend,
    spend_in_window,
    budget,
    coalesce(spend_in_window > budget * (1 + 1e-9), false) as is_over_budget,
    coalesce(n_in_cap_period > max_reports, false) as is_over_cap
from audited
