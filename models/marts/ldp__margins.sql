-- One row for each protocol over several alphabets, period, part and value of that part.
select
    protocol_id, period_start, period_end, part_name,
    group_index as part_index,
    group_name as cell,
    n_reports, estimated_count, estimated_share, standard_error, ci_low, ci_high,
    is_released, counted_unit, interval_note, rank_low, rank_high,
    released_low, released_high
from {{ ref('int_ldp__group_estimates') }}
where group_kind = 'margin'
