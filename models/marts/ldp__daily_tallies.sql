-- One row for each protocol, day and payload index of the reports that count.
with days as (
    select protocol_id, report_date, period_start, period_end from {{ ref('int_ldp__days') }}
)

select protocol_id, report_date, period_start, period_end, payload_index, n_reports, n_votes, n_without_fingerprint
from {{ ref('int_ldp__tallies') }}
inner join days using (protocol_id, report_date)
where reason is null
