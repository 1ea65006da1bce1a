-- One row for each protocol, period and group: its estimate, and its variance as a function of the true count.
with variances as (
    {{ geoldp.ldp_group_variances(
        ref('int_ldp__group_cells'),
        ref('int_ldp__group_couplings'),
        ref('int_ldp__cell_variances'),
        ref('int_ldp__period_totals'),
    ) }}
),

names as (
    select distinct protocol_id, group_id, group_kind, group_set, group_name, group_index, second_set, second_name
    from {{ ref('int_ldp__group_cells') }}
)

select *
from variances
inner join names using (protocol_id, group_id)
