{# The rows of stg_ldp__reports, from a table of reports. `also` is a further column to pass on. #}
{% macro ldp_typed_reports(reports, also=none) -%}
    {%- set types = geoldp.ldp_input_columns(reports, ['protocol_id', 'report_date']) -%}
    {%- set days_ahead, content = geoldp.ldp_setting('ldp_max_days_ahead'), geoldp.ldp_report_content() -%}
    {%- set has_time = modules.re.search('time|date|char|text|string', types.get('loaded_at', 'date')) -%}
    {%- set load_time = geoldp.ldp_microseconds('loaded_at') if has_time else 'cast(null as bigint)' -%}
    select
        {{ also ~ ',' if also }}
        protocol_id,
        {% if days_ahead is not none -%}
        case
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
            {%- for name in content + ['report_id', 'device_id', 'loaded_at', 'load_position'] %}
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
    {%- set family = geoldp.ldp_type_family(types[name]) if name in types else 'absent' -%}
    {%- set text = 'trim(' ~ geoldp.ldp_text(name) ~ ')' -%}
    {%- if name == 'report_date' -%}
        {%- if family == 'date' -%}
            {{ name }}
        {%- elif family == 'instant' -%}
            {{ geoldp.ldp_utc_date(name) }}
        {%- else -%}
            case
                when {{ geoldp.ldp_matches(text, '[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]+ ?(Z|[+-][0-9:]+)') }}
                    then {{ geoldp.ldp_utc_date(text) }}
                when {{ geoldp.ldp_matches(text, '[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]+)?') }}
                    then {{ geoldp.ldp_iso_date('substr(' ~ text ~ ', 1, 10)') }}
            end
        {%- endif -%}
    {%- elif name in ['value', 'load_position', 'n_reports'] -%}
        {{ 'cast(null as bigint)' if family == 'absent' else name if family == 'integer' else geoldp.ldp_parse(text, 'bigint') }}
    {%- elif name == 'bits' -%}
        {%- if family == 'absent' -%}
            {{ geoldp.ldp_from_json(geoldp.ldp_text('null')) }}
        {%- elif family == 'integers' -%}
            {{ name }}
        {%- else -%}
            {{ geoldp.ldp_from_json('case when ' ~ geoldp.ldp_matches(text, '. *(-?[0-9]+( *, *-?[0-9]+)*)? *.') ~ ' then ' ~ text ~ ' end') }}
        {%- endif -%}
    {%- elif name == 'loaded_at' -%}
        {{ 'cast(null as timestamp)' if family == 'absent' else dbt.safe_cast(name, 'timestamp') if family == 'text' else name }}
    {%- elif family == 'absent' -%}
        {{ geoldp.ldp_text('null') }}
    {%- elif name == 'report_id' -%}
        {#- Empty ids must not count as resends of each other. -#}
        {{ "nullif(lower(report_id), '')" if family == 'text' else name }}
    {%- else -%}
        {{ geoldp.ldp_text(name) }}
    {%- endif -%}
{%- endmacro %}


{# The columns that make two copies of a report the same report. #}
{% macro ldp_report_content() %}{% do return(['protocol_id', 'report_date', 'fingerprint', 'value', 'bits']) %}{% endmacro %}
