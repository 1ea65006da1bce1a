-- One row for each protocol id, day and reason for which reports were left out.
select
    protocol_id,
    nullif(report_date, {{ geoldp.ldp_undated() }}) as report_date,
    reason,
    n_reports
from {{ ref('int_ldp__day_totals') }}
where reason is not null
