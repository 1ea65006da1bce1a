select
    report_date,
    sum(n_reports) as n_unexplained
from (
    select report_date, n_live + n_summed + n_frozen + n_late as n_reports from {{ ref('int_ldp__report_days') }}
    union all
    select report_date, -n_reports from {{ ref('int_ldp__days') }}
    union all
    select coalesce(report_date, {{ geoldp.ldp_undated() }}), -n_reports from {{ ref('ldp__rejections') }}
) as entries
group by report_date
having sum(n_reports) != 0
