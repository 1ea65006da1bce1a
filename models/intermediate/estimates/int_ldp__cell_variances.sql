-- One row for each protocol, period and cell: its estimate and interval, and its variance at any true count.
{% set stale = geoldp.ldp_incremental('period') %}

with periods as (
    select * from {{ ref('int_ldp__periods') }}
    where {{ stale.inputs }}
),

period_tallies as (
    select protocol_id, period_start, payload_index, n_votes
    from {{ ref('int_ldp__tallies') }}
    inner join {{ ref('int_ldp__days') }} using (protocol_id, report_date)
    where reason is null and {{ stale.inputs }}
),

stale_protocols as (
    select * from {{ ref('int_ldp__protocols') }}
    where protocol_id in (select periods.protocol_id from periods)
)

select * from (
    {{ geoldp.ldp_cell_variances('period_tallies', 'periods', 'stale_protocols', ref('int_ldp__cells')) }}
) as cells
