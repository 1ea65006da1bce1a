-- One row for each copy of a report id that was loaded more than once, and a marker row for each day.
{{ config(**geoldp.ldp_replace_by_day()) }}

{% set reports, days = ref('stg_ldp__reports'), ref('int_ldp__report_days') %}
{% set content = geoldp.ldp_report_content() %}
{% set columns = (content + ['report_id', 'loaded_at', 'load_position']) | join(', ') %}
{% set stale_days = geoldp.ldp_stale_days('select * from ' ~ days) %}
{% set n_ids = geoldp.ldp_look_up(days, 'sum(n_ids)', 1) | int %}

with suspects as (
    {% if stale_days is none and n_ids -%}
    select report_id from {{ reports }}
    where report_id is not null
    group by report_id
    having count(*) > 1
    {%- else -%}
    -- A copy may hide under any date, so the stale days' ids are looked for in all of history.
    select report_id from {{ reports }}
    where report_id is not null and {{ geoldp.ldp_on_days(stale_days if n_ids else []) }}
    {%- endif %}
    {% if stale_days -%}
    union all
    select report_id from {{ this }}
    where report_id is not null and {{ geoldp.ldp_on_days(stale_days, 'tally_day') }}
    {%- endif %}
),

copies as (
    select {{ columns }}
    from {{ reports }}
    where report_id in (select suspects.report_id from suspects)
),

ranked as (
    select
        *,
        row_number() over loading as copy_number,
        {% for name in content -%}
        {{ 'and ' if not loop.first }}(first_value({{ name }}) over loading is not distinct from {{ name }})
        {% endfor -%}
        as is_same
    from copies
    {% if stale_days -%}
    where report_id in (select copies.report_id from copies group by copies.report_id having count(*) > 1)
    {% endif -%}
    window loading as (
        partition by report_id
        order by loaded_at nulls last, load_position nulls last, {{ content | join(' nulls last, ') }} nulls last
    )
),

judged as (
    select
        {{ columns }},
        case when copy_number = 1 then null when is_same then 'resent_id' else 'conflicting_id' end as reason,
        {{ geoldp.ldp_tally_day() }} as tally_day
    from ranked
),

{% if stale_days -%}
earlier as (
    select
        *,
        coalesce(report_id in (select suspects.report_id from suspects), false) as is_judged_again
    from {{ this }}
),
{%- endif %}

rewritten_days as (
    select tally_day from {{ days }}
    where {{ geoldp.ldp_on_days(stale_days, 'tally_day') }}
    union
    select tally_day from judged
    {% if stale_days -%}
    union
    select tally_day from earlier
    where is_judged_again or {{ geoldp.ldp_on_days(stale_days, 'tally_day') }}
    {%- endif %}
)

select {{ columns }}, reason, cast(null as string) as day_signature, tally_day
from judged

union all

select {{ 'null, ' * (content | length + 4) }}coalesce(day_signature, ''), tally_day
from rewritten_days
left join {{ days }} using (tally_day)

{% if stale_days -%}
union all

select {{ columns }}, reason, day_signature, tally_day
from earlier
inner join rewritten_days using (tally_day)
where report_id is not null and not is_judged_again
{%- endif %}
