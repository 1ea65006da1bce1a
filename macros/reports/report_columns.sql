{# The rows of stg_ldp__reports, from a table of reports. `also` is a further column to pass on. #}
{% macro ldp_typed_reports(reports, also=none) -%}
    {%- set days_ahead, content = geoldp.ldp_setting('ldp_max_days_ahead'), geoldp.ldp_report_content() -%}
    {%- set names = content + ['report_id', 'device_id', 'loaded_at', 'load_position'] -%}
    {%- set types = geoldp.ldp_input_columns(reports, ['protocol_id', 'report_date'], names) -%}
    {%- set clock = types.loaded_at.family if 'loaded_at' in types -%}
    {%- set load_time = geoldp.ldp_microseconds('loaded_at') if clock in ['date', 'time', 'instant']
        else 'loaded_at' if clock == 'text' else 'cast(null as bigint)' -%}
    select
        {{ also ~ ',' if also }}
        protocol_id,
        {% if days_ahead is not none -%}
        case
            when not {{ geoldp.ldp_is_dated() }} then null
            when {{ geoldp.ldp_day_number('report_date') }} - {{ days_ahead }}
                <= coalesce({{ load_time }} / 86400e6, {{ geoldp.ldp_day_number(geoldp.ldp_today()) }})
                then report_date
        end as {% endif -%}
        report_date,
        fingerprint, value, bits, report_id, device_id, loaded_at, load_position,
        {{ load_time }} as load_time,
        {#- A change of the columns must count as a change of every row, and so must new content with no load time. #}
        {{ local_md5(types | string)[:6] | int(base=16) }}
        {%- if 'loaded_at' not in types %} + {{ geoldp.ldp_hash(content + ['report_id']) }}{% endif %} as row_signature
    from (
        select
            {{ also ~ ',' if also }}
            {%- for name in names %}
            {{ geoldp.ldp_report_column(name, types) }} as {{ name }}{{ ',' if not loop.last }}
            {%- endfor %}
        from {{ reports }}
    ) as typed
{%- endmacro %}


{#
    A column of the reports table in the type that the tallies need. One that has it already is passed through
    untouched, so that filters reach the scan. Any other is read strictly, and what does not parse is null.
#}
{% macro ldp_report_column(name, types) -%}
    {%- set column, family = (types[name].sql, types[name].family) if name in types else ('null', 'absent') -%}
    {%- set text = 'trim(' ~ geoldp.ldp_text(column) ~ ')' -%}
    {%- if name == 'report_date' -%}
        {%- if family in ['date', 'time', 'absent'] -%}
            cast({{ column }} as date)
        {%- else -%}
            {{ geoldp.ldp_utc_date(column) if family == 'instant' else geoldp.ldp_read_day(text) }}
        {%- endif -%}
    {%- elif name in ['value', 'load_position', 'n_reports'] -%}
        {{ 'cast(null as bigint)' if family == 'absent'
            else column if family == 'integer' else geoldp.ldp_parse(text, 'bigint') }}
    {%- elif name == 'bits' -%}
        {%- if family == 'absent' -%}
            {{ geoldp.ldp_from_json(geoldp.ldp_text('null')) }}
        {%- elif family == 'integers' -%}
            {{ geoldp.ldp_plain_list(column) }}
        {%- else -%}
            {{ geoldp.ldp_read_list("translate(" ~ text ~ ", '{}', '[]')" if family == 'list' else text) }}
        {%- endif -%}
    {%- elif name == 'loaded_at' -%}
        {{ 'cast(null as bigint)' if family == 'absent'
            else geoldp.ldp_read_microseconds(text) if family == 'text' else column }}
    {%- elif name == 'report_id' and family != 'absent' -%}
        {#- Empty ids must not count as resends of each other. -#}
        {{ "nullif(lower(" ~ geoldp.ldp_text(column) ~ "), '')" if family == 'text' else column }}
    {%- else -%}
        {{ geoldp.ldp_text(column) }}
    {%- endif -%}
{%- endmacro %}


{# The columns that make two copies of a report the same report. #}
{% macro ldp_report_content() -%}
    {% do return(['protocol_id', 'report_date', 'fingerprint', 'value', 'bits']) %}
{%- endmacro %}
