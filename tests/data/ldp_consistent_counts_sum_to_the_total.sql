select
    protocol_id,
    period_start
from {{ ref('ldp__released_cells') }} as cells
inner join {{ ref('int_ldp__period_totals') }} as totals using (protocol_id, period_start)
where totals.max_ticks is null
group by all
having not coalesce(
    min(cells.consistent_count) >= 0 and abs(sum(cells.consistent_count) / max(totals.estimated_total) - 1) < 1e-4,
    false
)
