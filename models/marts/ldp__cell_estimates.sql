-- One row for each protocol, period and cell: the unbiased estimate, never clipped, with its 95% interval.
select {{ geoldp.ldp_cell_estimate_columns() }}
from {{ ref('int_ldp__cell_variances') }}
