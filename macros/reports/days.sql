{#
    Incremental models work by day, and never trust a load time. Each keeps one marker row a day, holding a
    signature of what it read. A day is stale when its signature has changed, so late, backdated and deleted
    rows are all noticed, and a model that was interrupted catches up by itself.
#}

{# The day under which reports with no usable date are kept. #}
{% macro ldp_undated() %}date '1900-01-01'{% endmacro %}


{% macro ldp_is_dated() %}report_date between date '1970-01-01' and date '2199-12-31'{% endmacro %}


{% macro ldp_tally_day() %}case when {{ geoldp.ldp_is_dated() }} then report_date else {{ geoldp.ldp_undated() }} end{% endmacro %}


{#
    This model's stale days, as ISO texts; none when it is built whole. `signatures` is a query for the
    current tally_day and day_signature, and `also` one for further stale days.
#}
{% macro ldp_stale_days(signatures, also=none) %}
    {%- if not (execute and is_incremental()) -%}
        {%- do return(none) -%}
    {%- endif -%}
    {%- set query -%}
        select cast(tally_day as string) as stale_day
        from ({{ signatures }}) as wanted
        full join (select tally_day, day_signature from {{ this }} where day_signature is not null) as stored using (tally_day)
        where coalesce(wanted.day_signature, '') != coalesce(stored.day_signature, '')
        {%- if also %}
        union
        select cast(tally_day as string) as stale_day from ({{ also }}) as further
        {%- endif %}
    {%- endset -%}
    {%- do return(run_query(query).columns[0].values() | map('string') | sort | list) -%}
{% endmacro %}


{# A filter for those days, as literals so that the engine skips the other days' data. #}
{% macro ldp_on_days(days, column='report_date') -%}
    {%- if days is none -%}
        true
    {%- elif not days -%}
        false
    {%- else -%}
        (
            {{ column }} in ({% for day in days %}date '{{ day }}'{{ ', ' if not loop.last }}{% endfor %})
            {%- if column == 'report_date' and days[0] in geoldp.ldp_undated() %}
            or not coalesce({{ geoldp.ldp_is_dated() }}, false)
            {%- endif %}
        )
    {%- endif -%}
{%- endmacro %}


{# A day's tallies depend on its reports, and on which of them are later copies, which another day can change. #}
{% macro ldp_tally_signatures(days, repeated) -%}
    select tally_day, concat_ws(':', day_signature, cast(copies_hash as string)) as day_signature
    from {{ days }} as days
    left join (
        select tally_day, sum({{ geoldp.ldp_hash(geoldp.ldp_report_content() + ['reason']) }}) as copies_hash
        from {{ repeated }}
        where reason is not null
        group by tally_day
    ) as copies using (tally_day)
{%- endmacro %}
