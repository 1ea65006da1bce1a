-- One row for each device, protocol and day with reports that carry a device id. It is never published.
{{ config(materialized='table', tags=['ldp_device_ids']) }}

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
            and earlier.day_number between days.day_number - days.budget_days + 1 and days.day_number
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
