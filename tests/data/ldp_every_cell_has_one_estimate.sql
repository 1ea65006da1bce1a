with periods as (
    select
        protocol_id,
        period_start,
        count(*) as n_rows,
        count(distinct cell_index) as n_cells
    from {{ ref('ldp__cell_estimates') }}
    group by all
)

select
    protocol_id,
    period_start
from {{ ref('int_ldp__period_totals') }}
inner join {{ ref('ldp__protocols') }} as sizes using (protocol_id)
full join periods using (protocol_id, period_start)
where not coalesce(periods.n_rows = sizes.alphabet_size and periods.n_cells = sizes.alphabet_size, false)
