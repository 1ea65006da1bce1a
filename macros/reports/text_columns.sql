{#
    Days, times and lists that arrive as text. A cast would stop Postgres at the first bad one, and each engine's
    accepts other forms, so a pattern vouches for the text and arithmetic does the rest. Anything else is null.
#}

{# The UTC day of 2026-03-04, of 2026-03-04 23:30:00, or of 2026-03-04T23:30:00-05:00. #}
{% macro ldp_read_day(text) -%}
    {{ geoldp.ldp_iso_date('substr(' ~ text ~ ', 1, 10)') }} + case
        when {{ geoldp.ldp_matches(text, '.{10}([T ][0-9:.]+)?') }} then 0
        else cast(floor({{ geoldp.ldp_double(geoldp.ldp_read_minutes(text)) }} / 1440) as int)
    end
{%- endmacro %}


{# The same as microseconds since 1970. A time without a zone is taken as UTC. #}
{% macro ldp_read_microseconds(text) -%}
    {%- set day = geoldp.ldp_day_number(geoldp.ldp_iso_date('substr(' ~ text ~ ', 1, 10)')) -%}
    {%- set seconds = "'0' || regexp_replace(substr(" ~ text ~ ", 18), '[^0-9.].*$', '')" -%}
    {{ day }} * 86400000000 + case
        when length({{ text }}) = 10 then 0
        when {{ geoldp.ldp_matches(text, '.{16}:[0-9]{2}([.][0-9]{1,12})?([^0-9.].*)?') }}
            then {{ geoldp.ldp_read_minutes(text) }} * 60000000
                + cast(round({{ geoldp.ldp_double(seconds) }} * 1000000) as bigint)
        else {{ geoldp.ldp_read_minutes(text) }} * 60000000
    end
{%- endmacro %}


{# The whole minutes from midnight UTC of the written date to the written time, which its zone may make negative. #}
{% macro ldp_read_minutes(text) -%}
    {%- set hour, minute = '([01][0-9]|2[0-3])', '[0-5][0-9]' -%}
    {%- set time = '.{10}[T ]' ~ hour ~ ':' ~ minute ~ '(:([0-5][0-9]|60)([.][0-9]{1,12})?)?' -%}
    {%- set local = '(cast(substr({0}, 12, 2) as bigint) * 60 + cast(substr({0}, 15, 2) as bigint))'.format(text) -%}
    {%- set zone = "rpad(replace(regexp_replace(" ~ text ~ ", '^.{16}[^+-]*', ''), ':', ''), 5, '0')" -%}
    case
        when {{ geoldp.ldp_matches(text, time ~ '( ?Z| UTC)?') }} then {{ local }}
        when {{ geoldp.ldp_matches(text, time ~ ' ?[+-]' ~ hour ~ '(:?' ~ minute ~ ')?') }}
            then {{ local }} - cast(substr({{ zone }}, 1, 3) as bigint) * 60
                - cast(substr({{ zone }}, 1, 1) || substr({{ zone }}, 4, 2) as bigint)
    end
{%- endmacro %}


{# A JSON array of integers. #}
{% macro ldp_read_list(text) -%}
    {%- set integer = '-?(0|[1-9][0-9]{0,17})' -%}
    {%- set pattern = '. *(' ~ integer ~ '( *, *' ~ integer ~ ')*)? *.' -%}
    {%- set is_list = text ~ " like '[%]' and " ~ geoldp.ldp_matches(text, pattern) -%}
    {{ geoldp.ldp_from_json('case when ' ~ is_list ~ ' then ' ~ text ~ ' end') }}
{%- endmacro %}
