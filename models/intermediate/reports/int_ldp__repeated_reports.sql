-- One row for each copy of a report id that was loaded more than once, among the reports that have not expired.
{% set stale = geoldp.ldp_incremental('day_with_ids', rewrites=true) %}
{% set cut = geoldp.ldp_cut() %}
{% set has_ids = geoldp.ldp_look_up(ref('int_ldp__report_days'), 'coalesce(sum(n_ids), 0)', 1) > 0 %}
{% set reports = geoldp.ldp_live_reports(cut, 'true' if has_ids else 'false') %}

-- A copy may hide under any date, so the ids of the stale days are looked for on all days.
with found as (
    {{ geoldp.ldp_copies(reports, stale.inputs) }}
),

copies as (
    select * from found
    {% if not stale.is_whole -%}
    union all
    select {{ geoldp.ldp_copy_columns() }}, report_id
    from {{ this }} as earlier
    where
        not coalesce({{ stale.inputs }}, false)
        and not exists (select 1 from found where found.report_id = earlier.report_id)
    {%- endif %}
)

select * from ({{ geoldp.ldp_judged_copies('copies', reports, cut) }}) as judged
