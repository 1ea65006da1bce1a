-- One row for each district of each alphabet that a protocol uses.
select alphabet_id, cell_index, cell, shape
from ({{ geoldp.ldp_district_shapes(ref('stg_ldp__alphabets')) }}) as districts
where alphabet_id in (select alphabet_id from {{ ref('ldp__protocol_parts') }})
