{#
    A column of the reports table in the type that the tallies need. One that has it already is passed through
    untouched, so that filters reach the scan. Any other is read strictly, and what does not parse is null.
#}
{% macro ldp_report_column(name, types) -%}
    {%- set family = geoldp.ldp_type_family(types[name]) if name in types else 'absent' -%}
    {%- set text = 'trim(cast(' ~ name ~ ' as string))' -%}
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
                    then try_cast(substr({{ text }}, 1, 10) as date)
            end
        {%- endif -%}
    {%- elif name in ['value', 'load_position'] -%}
        {{ 'cast(null as bigint)' if family == 'absent' else name if family == 'integer' else geoldp.ldp_parse(text, 'bigint') }}
    {%- elif name == 'bits' -%}
        {%- if family == 'absent' -%}
            {{ geoldp.ldp_from_json('cast(null as string)') }}
        {%- elif family == 'integers' -%}
            {{ name }}
        {%- else -%}
            {{ geoldp.ldp_from_json('case when ' ~ geoldp.ldp_matches(text, '. *(-?[0-9]+( *, *-?[0-9]+)*)? *.') ~ ' then ' ~ text ~ ' end') }}
        {%- endif -%}
    {%- elif name == 'loaded_at' -%}
        {{ 'cast(null as timestamp)' if family == 'absent' else 'try_cast(loaded_at as timestamp)' if family == 'text' else name }}
    {%- elif family == 'absent' -%}
        cast(null as string)
    {%- elif name == 'report_id' -%}
        {#- Empty ids must not count as resends of each other. -#}
        {{ "nullif(lower(report_id), '')" if family == 'text' else name }}
    {%- else -%}
        cast({{ name }} as string)
    {%- endif -%}
{%- endmacro %}


{# The columns that make two copies of a report the same report. #}
{% macro ldp_report_content() %}{% do return(['protocol_id', 'report_date', 'fingerprint', 'value', 'bits']) %}{% endmacro %}
