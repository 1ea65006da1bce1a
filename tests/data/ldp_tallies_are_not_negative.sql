select *
from {{ ref('int_ldp__tallies') }}
where least(n_reports, n_votes, n_without_fingerprint) < 0
