-- One row for each protocol, period and group: its estimate and interval, and its variance at any true count.
{% set stale = geoldp.ldp_incremental('period') %}

with periods as (
    select * from {{ ref('int_ldp__periods') }}
    where {{ stale.inputs }}
),

stale_cells as (
    select protocol_id, period_start, cell_index, support_count, p, q
    from {{ ref('int_ldp__cell_variances') }}
    where {{ stale.inputs }}
),

variances as (
    {{ geoldp.ldp_group_variances(
        ref('int_ldp__group_cells'), ref('int_ldp__group_couplings'), 'stale_cells', 'periods'
    ) }}
),

names as (
    select distinct
        protocol_id, group_id, group_kind, part_name, group_name, group_index, second_part, second_name,
        region_set, is_other, is_first, outside_share, missed_share
    from {{ ref('int_ldp__group_cells') }}
    where protocol_id in (select periods.protocol_id from periods)
)

select *
from variances
inner join names using (protocol_id, group_id)
