{% macro duckdb__ldp_sha256(text) %}sha256({{ text }}){% endmacro %}

{% macro duckdb__ldp_hash(columns) %}cast(hash({{ columns | join(', ') }}) % 2147483647 as bigint){% endmacro %}

{% macro duckdb__ldp_lines(text, order) %}string_agg({{ text }}, chr(10) order by {{ order }}){% endmacro %}

{% macro duckdb__ldp_matches(text, pattern) %}regexp_full_match({{ text }}, '{{ pattern }}'){% endmacro %}

{% macro duckdb__ldp_raise(message) %}error({{ message }}){% endmacro %}

{% macro duckdb__ldp_div(a, b) %}(({{ a }}) // ({{ b }})){% endmacro %}

{% macro duckdb__ldp_from_hex(text) %}try_cast('0x' || {{ text }} as bigint){% endmacro %}

{% macro duckdb__ldp_each(list) %}unnest({{ list }}){% endmacro %}

{% macro duckdb__ldp_each_with_next(list, name, next_name) -%}
    unnest({{ list }}) as {{ name }}, unnest({{ list }}[2:]) as {{ next_name }}
{%- endmacro %}

{% macro duckdb__ldp_integers(first, last) %}generate_series({{ first }}, {{ last }}){% endmacro %}

{% macro duckdb__ldp_length(list) %}len({{ list }}){% endmacro %}

{% macro duckdb__ldp_element(list, position) %}{{ list }}[{{ position }}]{% endmacro %}

{# One pass, many times faster than sorting: the first step that does not ascend gives a null, which then stays. #}
{% macro duckdb__ldp_ascends(list) -%}
    (case
        when len({{ list }}) = 0 then true
        else list_reduce({{ list }}, lambda highest, next: case when next > highest then next end) is not null
    end)
{%- endmacro %}

{% macro duckdb__ldp_from_json(text) %}try_cast({{ text }} as bigint[]){% endmacro %}

{% macro duckdb__ldp_day_number(day) %}({{ day }} - date '1970-01-01'){% endmacro %}

{% macro duckdb__ldp_utc_date(instant) %}cast(timezone('UTC', try_cast({{ instant }} as timestamptz)) as date){% endmacro %}

{% macro duckdb__ldp_type_family(type) %}
    {%- set integers = ['tinyint', 'smallint', 'integer', 'bigint', 'utinyint', 'usmallint', 'uinteger'] -%}
    {%- if type in integers -%}
        {%- do return('integer') -%}
    {%- elif type.endswith('[]') and type[:-2] in integers -%}
        {%- do return('integers') -%}
    {%- endif -%}
    {%- do return({'date': 'date', 'timestamp with time zone': 'instant', 'varchar': 'text'}.get(type, 'other')) -%}
{% endmacro %}

{% macro duckdb__ldp_unset_as_null(text) %}{{ text }}{% endmacro %}

{% macro duckdb__ldp_replace_by_day() %}
    {%- do return({'materialized': 'incremental', 'incremental_strategy': 'delete+insert', 'unique_key': 'tally_day'}) -%}
{% endmacro %}
