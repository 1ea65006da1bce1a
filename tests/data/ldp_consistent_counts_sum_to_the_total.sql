select
    protocol_id,
    period_start
from {{ ref('ldp__released_cells') }} as cells
inner join {{ ref('int_ldp__periods') }} as totals using (protocol_id, period_start)
where totals.max_ticks is null and {{ geoldp.ldp_is_unpublished(ref('ldp__released_cells')) }}
group by protocol_id, period_start
having not coalesce(
    min(cells.consistent_count) >= 0 and abs(sum(cells.consistent_count) / max(totals.estimated_total) - 1) < 1e-4,
    false
)
