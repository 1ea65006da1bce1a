-- One row for each SYNTHETIC check-in. In real use these stay on the phones; only a demo can see them.
with invented as materialized (
    select ldp_synthetic_checkin(numbers.number, 1) as checkin
    from range(200000) as numbers (number)
)

select
    date '2026-01-05' + cast(checkin.day as int) as report_date,
    checkin.hour,
    checkin.lat,
    checkin.lon,
    checkin.travel_mode
from invented
