-- One row for each protocol, day and payload index of the reports that count.
{% set stale = geoldp.ldp_incremental('period') %}

select
    protocol_id,
    report_date,
    days.period_start,
    days.period_end,
    tallies.payload_index,
    tallies.n_reports,
    tallies.n_votes,
    tallies.n_without_fingerprint
from {{ ref('int_ldp__tallies') }} as tallies
inner join {{ ref('int_ldp__days') }} as days using (protocol_id, report_date)
where tallies.reason is null and {{ stale.inputs }}
