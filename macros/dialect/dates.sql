{# The first day of the day, week or month that holds a date. `week_start` is SQL for a weekday's name. #}
{% macro ldp_start_of(unit, day, week_start='week_start') -%}
    {%- if unit == 'week' -%}
        {%- set days_after_monday -%}
            case {{ week_start }}
                {%- for name in geoldp.ldp_weekdays() %} when '{{ name }}' then {{ loop.index0 }}{% endfor %} end
        {%- endset -%}
        {#- Day 4 was a Monday. The 7 million keeps the remainder from being negative. -#}
        ({{ day }} - cast(({{ geoldp.ldp_day_number(day) }} + 7000000 - 4 - {{ days_after_monday }}) % 7 as int))
    {%- else -%}
        cast({{ dbt.date_trunc(unit, 'cast(' ~ day ~ ' as timestamp)') }} as date)
    {%- endif -%}
{%- endmacro %}


{% macro ldp_weekdays() -%}
    {% do return(['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday']) %}
{%- endmacro %}


{# Days since 1970-01-01. #}
{% macro ldp_day_number(day) %}{{ return(adapter.dispatch('ldp_day_number', 'geoldp')(day)) }}{% endmacro %}
{% macro default__ldp_day_number(day) %}({{ day }} - date '1970-01-01'){% endmacro %}
{% macro spark__ldp_day_number(day) %}unix_date({{ day }}){% endmacro %}


{# Text such as 2026-03-04 as a date. Null for any other text, and for a day that the calendar lacks. #}
{% macro ldp_iso_date(text) -%}
    case when {{ geoldp.ldp_matches(text, '[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])') }}
        then {{ adapter.dispatch('ldp_calendar_date', 'geoldp')(text) }}
    end
{%- endmacro %}
{% macro default__ldp_calendar_date(text) -%}
    {%- set day = "(cast(substr({0}, 1, 8) || '01' as date) + cast(substr({0}, 9, 2) as int) - 1)".format(text) -%}
    case when extract(day from {{ day }}) = cast(substr({{ text }}, 9, 2) as int) then {{ day }} end
{%- endmacro %}
{% macro duckdb__ldp_calendar_date(text) %}try_cast({{ text }} as date){% endmacro %}
{% macro spark__ldp_calendar_date(text) %}try_cast({{ text }} as date){% endmacro %}


{# The UTC date of an instant, whatever the session's time zone. #}
{% macro ldp_utc_date(instant) %}{{ return(adapter.dispatch('ldp_utc_date', 'geoldp')(instant)) }}{% endmacro %}
{% macro default__ldp_utc_date(instant) %}cast({{ instant }} at time zone 'UTC' as date){% endmacro %}
{% macro spark__ldp_utc_date(instant) -%}
    date_from_unix_date(cast(floor(unix_seconds({{ instant }}) / 86400) as int))
{%- endmacro %}


{# The date in a named zone at a number of seconds since 1970, whatever the session's time zone. #}
{% macro ldp_local_date(seconds, zone) %}{{ return(adapter.dispatch('ldp_local_date', 'geoldp')(seconds, zone)) }}{% endmacro %}
{% macro default__ldp_local_date(seconds, zone) %}cast(timezone({{ zone }}, to_timestamp({{ seconds }})) as date){% endmacro %}
{% macro spark__ldp_local_date(seconds, zone) -%}
    {{ geoldp.ldp_utc_date('from_utc_timestamp(timestamp_seconds(' ~ seconds ~ '), ' ~ zone ~ ')') }}
{%- endmacro %}


{# Microseconds since 1970, whatever the session's time zone. A time without a zone is taken as UTC. #}
{% macro ldp_microseconds(time) %}{{ return(adapter.dispatch('ldp_microseconds', 'geoldp')(time)) }}{% endmacro %}
{% macro default__ldp_microseconds(time) -%}
    case when {{ time }} between '0001-01-01' and '9999-12-31'
        then cast(date_part('epoch', {{ time }}) * 1000000 as bigint)
    end
{%- endmacro %}
{% macro duckdb__ldp_microseconds(time) %}epoch_us({{ time }}){% endmacro %}
{% macro spark__ldp_microseconds(time) -%}
    case
        when typeof({{ time }}) = 'timestamp' then unix_micros(cast({{ time }} as timestamp))
        else timestampdiff(microsecond, timestamp_ntz '1970-01-01 00:00:00', cast({{ time }} as timestamp_ntz))
    end
{%- endmacro %}
