-- One row for each alphabet of each protocol.
select protocol_id, part_position, part_name, alphabet_id, alphabet_kind, part_size, alphabet_digest
from {{ ref('int_ldp__protocol_parts') }}
where protocol_id in (select protocol_id from {{ ref('int_ldp__protocols') }})
