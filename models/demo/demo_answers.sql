-- One row for each demo protocol and synthetic check-in: the true index that a phone would encode.
with hexagons as (
    select
        *,
        ldp_h3_cell(lat, lon, 8) as fine_cell,
        ldp_h3_cell(lat, lon, 7) as coarse_cell
    from {{ ref('demo_checkins') }}
),

cells as (
    select protocol_id, cell_index, cell from {{ ref('ldp__cells') }}
),

answers as (
    select 'demo_city' as protocol_id, report_date, fine_cell as place, '' as detail
    from hexagons
    union all
    -- The same city for a shuffler. Each check-in stands for a phone, whose report is dated the week's Monday.
    select 'demo_city_shuffled', {{ geoldp.ldp_start_of('week', 'report_date', "'monday'") }}, fine_cell, ''
    from hexagons
    union all
    select
        'demo_place_by_time',
        report_date,
        coarse_cell,
        case when hour < 11 then ' | (-inf, 11)' when hour < 17 then ' | [11, 17)' else ' | [17, inf)' end
    from hexagons
    union all
    select 'demo_survey', report_date, travel_mode, ''
    from hexagons
)

select
    answers.protocol_id,
    answers.report_date,
    coalesce(listed.cell_index, outside.cell_index) as cell_index,
    -- random() is not secure, which suits a demo. A real device tosses this coin in geoldp.Device.
    random() as sampling_draw
from answers
left join cells as listed
    on answers.protocol_id = listed.protocol_id and answers.place || answers.detail = listed.cell
left join cells as outside
    on answers.protocol_id = outside.protocol_id and 'other' || answers.detail = outside.cell
