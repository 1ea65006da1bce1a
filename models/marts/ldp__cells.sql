-- One row for each protocol and cell.
select
    protocol_id, cell_index, cell, is_other,
    part_1_name, part_1_index, part_1_value,
    part_2_name, part_2_index, part_2_value,
    part_3_name, part_3_index, part_3_value,
    part_4_name, part_4_index, part_4_value,
    p, q
from {{ ref('int_ldp__cells') }}
