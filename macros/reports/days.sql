{# The day under which reports with no usable date are kept. #}
{% macro ldp_undated() %}date '1900-01-01'{% endmacro %}


{% macro ldp_is_dated(first_day='1970-01-01') -%}
    (report_date is not null and report_date between date '{{ first_day }}' and date '2199-12-31')
{%- endmacro %}


{% macro ldp_tally_day() -%}
    case when {{ geoldp.ldp_is_dated() }} then report_date else {{ geoldp.ldp_undated() }} end
{%- endmacro %}


{# The UTC day on which this run began. #}
{% macro ldp_today() %}date '{{ run_started_at.date() }}'{% endmacro %}


{# The first day of the report cap's period that holds report_date. #}
{% macro ldp_cap_period_start() -%}
    case report_period
        when 'day' then report_date
        when 'week' then {{ geoldp.ldp_start_of('week', 'report_date') }}
        when 'month' then {{ geoldp.ldp_start_of('month', 'report_date') }}
    end
{%- endmacro %}
