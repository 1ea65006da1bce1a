-- One row for each report that is rejected because an earlier one has its id.
{% set cut = geoldp.ldp_cut() %}

with copies as (
    select * from {{ ref('int_ldp__id_copies') }}
    where report_id is not null
),

judged as (
    {{ geoldp.ldp_judged_copies('copies', geoldp.ldp_countable_reports(cut), cut) }}
)

select {{ geoldp.ldp_report_content() | join(', ') }}, load_order, reason
from judged
where reason is not null
