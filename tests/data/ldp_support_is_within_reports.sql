select *
from {{ ref('ldp__cell_estimates') }}
where not coalesce(support_count between 0 and n_reports, false)
