-- One row for each protocol, period and cell: whether it can be told from an empty one, and a count that sums right.
{% set stale = geoldp.ldp_incremental('period', settings=['floor', 'false_discovery_rate']) %}

with kinds as (
    select protocol_id, cell_index, is_other from {{ ref('int_ldp__cells') }}
),

cells as (
    select
        protocol_id, period_start, period_end, cell_index, cell, n_reports, support_count, variances.q,
        {{ geoldp.ldp_double('max_repeats') }} as block_size,
        estimated_count, estimated_total, has_interval, counted_unit, ci_low, ci_high, is_other,
        protocols.floor, protocols.false_discovery_rate, protocols.max_ticks
    from {{ ref('int_ldp__cell_variances') }} as variances
    inner join {{ ref('int_ldp__protocols') }} as protocols using (protocol_id)
    inner join kinds using (protocol_id, cell_index)
    where {{ stale.inputs }}
),

ranks as (
    {{ geoldp.ldp_ranks('cells', 'protocol_id, period_start', 'cell_index') }}
),

-- At worst, memoized reports come in blocks of max_repeats that agree, and a block counts as one report.
tested as (
    {{ geoldp.ldp_binomial_tail('cells', 'support_count / block_size', 'n_reports / block_size', 'q') }}
),

controlled as (
    {{ geoldp.ldp_control_false_discoveries('tested', 'protocol_id, period_start') }}
),

-- What must come off each of the largest cells for them alone to sum to the total. The most of these is the
-- one shift after which the positive cells do.
shifted as (
    select
        *,
        ((sum(estimated_count) over largest_first) - estimated_total) / count(*) over largest_first as shift,
        case
            when not has_interval then 'no_interval'
            when not is_significant then 'not_significant'
            when not ({{ geoldp.ldp_reaches_floor() }}) then 'below_floor'
        end as suppression_reason
    from controlled
    window largest_first as (
        partition by protocol_id, period_start
        order by estimated_count desc, cell_index asc
        rows between unbounded preceding and current row
    )
)

select
    protocol_id,
    period_start,
    period_end,
    cell_index,
    cell,
    suppression_reason is null as is_released,
    case when suppression_reason is null then estimated_count end as released_count,
    case
        when max_ticks is not null then {{ geoldp.ldp_limit('estimated_count', 'estimated_total') }}
        else greatest(estimated_count - max(shift) over (partition by protocol_id, period_start), 0)
    end as consistent_count,
    suppression_reason,
    p_value,
    counted_unit,
    rank_low,
    rank_high
from shifted
left join ranks using (protocol_id, period_start, cell_index)
