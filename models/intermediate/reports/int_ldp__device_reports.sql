-- One row for each device, protocol and day, from the reports that carry a device id: how many, and their least cost.
{% set reports = ref('stg_ldp__reports') %}

-- A resend costs nothing, so copies of an id are one report.
with identified as (
    select
        device_id,
        protocol_id,
        report_date,
        {{ geoldp.ldp_hash(['value', 'bits']) }} as payload_hash,
        report_id,
        case when report_id is null then count(*) else 1 end as n_reports
    from {{ reports }}
    where
        {{ 'true' if geoldp.ldp_look_up(reports, 'count(device_id)', 1) else 'false' }}
        and device_id != '' and {{ geoldp.ldp_is_dated() }}
    group by device_id, protocol_id, report_date, value, bits, report_id
),

-- A stored answer sent as it is shows when it was drawn. One that is randomized again does not,
-- so all that is certain there is one stored answer a device.
answers as (
    select
        device_id,
        protocol_id,
        report_date,
        n_reports,
        epsilon,
        memo_epsilon,
        row_number() over (
            partition by device_id, protocol_id, case when memo_epsilon = epsilon then payload_hash end
            order by report_date
        ) = 1 as is_first_use
    from identified
    inner join {{ ref('ldp__protocols') }} using (protocol_id)
)

select
    device_id,
    protocol_id,
    report_date,
    cast(sum(n_reports) as bigint) as n_reports,
    sum(
        case when memo_epsilon is null then n_reports * epsilon when is_first_use then memo_epsilon else 0 end
    ) as spend
from answers
group by all
