-- One row for each protocol id and day that has or had reports, with a signature that changes when its tallies may.
{% set cut, frozen = geoldp.ldp_cut(), geoldp.ldp_record_table('ldp_frozen_tallies') %}
{% set old_columns = adapter.get_columns_in_relation(this) if geoldp.ldp_has_old_rows() else [] %}

with live as (
    select
        protocol_id,
        report_date,
        count(*) as n_rows,
        count(report_id) as n_ids,
        max(loaded_at) as last_loaded_at,
        sum(row_signature) as row_signatures
    from {{ geoldp.ldp_live_reports(cut) }} as reports
    group by protocol_id, report_date
),

entries as (
    select
        protocol_id, report_date, 'live' as origin, n_rows, n_ids,
        {{ geoldp.ldp_hash(['report_date', 'n_rows', 'n_ids', 'last_loaded_at', 'row_signatures']) }} as signature
    from live
    union all
    select
        protocol_id, report_date, 'summed', n_reports, 0,
        {{ geoldp.ldp_hash(['fingerprint', 'value', 'n_reports']) }}
    from {{ ref('stg_ldp__tallies') }}
    {% if frozen -%}
    union all
    select protocol_id, report_date, 'frozen', sum(n_reports), 0, -sum(n_reports)
    from {{ frozen }}
    group by protocol_id, report_date
    union all
    select protocol_id, report_date, 'late', n_late, 0, {{ geoldp.ldp_hash(['n_late']) }}
    from ({{ geoldp.ldp_late_reports(cut) }}) as late
    where n_late > 0
    {% endif -%}
    {% if 'most_reports' in old_columns | map(attribute='name') -%}
    union all
    select protocol_id, report_date, 'earlier', most_reports, 0, 0
    from {{ this }}
    where most_reports > 0
    {%- endif %}
),

days as (
    select
        protocol_id,
        {{ geoldp.ldp_tally_day() }} as report_date,
        {% for origin in ['live', 'summed', 'frozen', 'late', 'earlier'] -%}
        cast(coalesce(sum(case when origin = '{{ origin }}' then n_rows end), 0) as bigint) as n_{{ origin }},
        {% endfor -%}
        cast(sum(n_ids) as bigint) as n_ids,
        sum(signature) as signature
    from entries
    group by 1, 2
)

select
    protocol_id,
    days.report_date,
    days.n_live,
    days.n_ids,
    days.n_summed,
    days.n_frozen,
    days.n_late,
    greatest(days.n_earlier, days.n_live + days.n_frozen) as most_reports,
    {{ geoldp.ldp_hash([
        'protocol_id', 'days.signature', 'protocols.fingerprint', 'coalesce(days.report_date >= protocols.retired_on, false)'
    ]) }} as signature
from days
left join {{ ref('int_ldp__protocols') }} as protocols using (protocol_id)
