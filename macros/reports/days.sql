{# The day under which reports with no usable date are kept. #}
{% macro ldp_undated() %}date '1900-01-01'{% endmacro %}


{% macro ldp_is_dated(first_day='1970-01-01') -%}
    (report_date is not null and report_date between date '{{ first_day }}' and date '2199-12-31')
{%- endmacro %}


{% macro ldp_tally_day() -%}
    case when {{ geoldp.ldp_is_dated() }} then report_date else {{ geoldp.ldp_undated() }} end
{%- endmacro %}


{# Whether a report is dated more than two days after it was loaded, or without a load time, after today. #}
{% macro ldp_is_future(load_time) -%}
    case
        when {{ geoldp.ldp_is_dated() }} then ({{ geoldp.ldp_day_number('report_date') }} - 2) * 86400000000
            > coalesce({{ load_time }}, {{ geoldp.ldp_microseconds('current_timestamp') }})
        else false
    end
{%- endmacro %}


{# A filter for the reports of some tally days, as literals, so that the engine skips the other days' data. #}
{% macro ldp_on_days(days) -%}
    {%- set days = days | map('string') | sort -%}
    {%- if days -%}
        (report_date in (date '{{ days | join("', date '") }}')
        {%- if days[0] in geoldp.ldp_undated() %} or not {{ geoldp.ldp_is_dated() }}{% endif %})
    {%- else -%}
        false
    {%- endif -%}
{%- endmacro %}


{# The day on which this run began, in a protocol's time_zone. #}
{% macro ldp_today() %}{{ geoldp.ldp_local_date(run_started_at.timestamp() | int, 'time_zone') }}{% endmacro %}


{# The first day whose reports are still being sent. A random pick sends a period's reports during the next. #}
{% macro ldp_first_open_day() -%}
    {%- set today = geoldp.ldp_today() -%}
    case
        when pick = 'first' then {{ today }}
        when report_period = 'day' then {{ today }} - 1
        when report_period = 'week' then {{ geoldp.ldp_start_of('week', today) }} - 7
        else {{ geoldp.ldp_start_of('month', geoldp.ldp_start_of('month', today) ~ ' - 1') }}
    end
{%- endmacro %}


{# The first day of the report cap's period that holds report_date. #}
{% macro ldp_cap_period_start() -%}
    case report_period
        when 'day' then report_date
        when 'week' then {{ geoldp.ldp_start_of('week', 'report_date') }}
        when 'month' then {{ geoldp.ldp_start_of('month', 'report_date') }}
    end
{%- endmacro %}
