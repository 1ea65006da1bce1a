-- One row for each protocol and each cell that touches a region that came from a boundary.
with used_alphabets as (
    select distinct protocol_id, alphabet_id from {{ ref('ldp__protocol_parts') }}
)

select protocol_id, region_set, region, alphabet_id, cell, fit
from {{ ref('stg_ldp__regions') }}
inner join used_alphabets using (alphabet_id)
where fit is not null
