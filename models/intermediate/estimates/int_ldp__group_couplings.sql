-- One row for each group and cell in which a device raises the covariance of pairs of the group's cells.
{% set stale = geoldp.ldp_incremental('protocol') %}

with members as (
    select * from {{ ref('int_ldp__group_cells') }}
    where {{ stale.inputs }}
),

protocols as (  -- noqa: ST03
    select * from {{ ref('int_ldp__protocols') }}
    where {{ stale.inputs }}
)

{{ geoldp.ldp_group_couplings('members', 'protocols', stored=ref('int_ldp__group_cells')) }}
