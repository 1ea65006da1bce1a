with sums as (
    select protocol_id, period_start, min(consistent_count) as least_count, sum(consistent_count) as total
    from {{ ref('int_ldp__cell_releases') }}
    group by protocol_id, period_start
)

select protocol_id, period_start
from sums
inner join {{ ref('int_ldp__periods') }} using (protocol_id, period_start)
where max_ticks is null and not coalesce(least_count >= 0 and abs(total / estimated_total - 1) < 1e-4, false)
