-- One row for each group and cell that lies on the line through some pairs of the group's other cells.
{{ config(materialized='incremental', pre_hook="{{ geoldp.ldp_delete_outdated(geoldp.ldp_pair_signatures()) }}") }}
{% set is_new = geoldp.ldp_has_new_rows(geoldp.ldp_pair_signatures()) %}

with new_protocols as (
    select * from ({{ geoldp.ldp_pair_signatures() }}) as wanted
    where {{ is_new }}
),

protocols as (  -- noqa: ST03
    select * from {{ ref('int_ldp__protocols') }}
    where {{ is_new }}
),

members as (
    select * from {{ ref('int_ldp__group_cells') }}
    where {{ is_new }}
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
