-- One row for each group and cell that lies on the line through some pairs of the group's other cells.
{{ config(materialized='incremental', pre_hook="{{ geoldp.ldp_delete_outdated(geoldp.ldp_pair_signatures()) }}") }}

with new_protocols as (
    {{ geoldp.ldp_not_yet_stored(geoldp.ldp_pair_signatures()) }}
),

protocols as (  -- noqa: ST03
    select * from new_protocols
    inner join {{ ref('int_ldp__protocols') }} using (protocol_id)
),

members as (
    select * from new_protocols
    inner join {{ ref('int_ldp__group_cells') }} using (protocol_id)
),

pairs as (
    {{ geoldp.ldp_collinear_pairs('members', 'protocols', stored=ref('int_ldp__group_cells')) }}
)

select protocol_id, group_id, cell_index, n_pairs, is_member, signature
from pairs
inner join new_protocols using (protocol_id)

union all

-- Most protocols have no such pairs, so a row without a group records that they were counted.
select protocol_id, null, null, null, null, signature from new_protocols
