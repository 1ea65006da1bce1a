-- One row for each protocol over several alphabets, period, given value of one part, and value of another part.
select
    protocol_id, period_start, period_end, given_part, given_cell, part_name, cell,
    n_reports, estimated_share, standard_error, ci_low, ci_high, interval_note
from {{ ref('int_ldp__conditional_shares') }}
