-- One row for each protocol, day and payload index of the reports that count.
{{ config(materialized='view') }}

select
    protocol_id,
    report_date,
    periods.period_start,
    periods.period_end,
    tallies.payload_index,
    tallies.n_reports,
    tallies.n_votes,
    tallies.n_without_fingerprint
from {{ ref('int_ldp__tallies') }} as tallies
inner join {{ ref('int_ldp__periods') }} as periods on tallies.tally_day = periods.report_date
where tallies.reason is null and tallies.day_signature is null
