{% macro spark__ldp_sha256(text) %}sha2({{ text }}, 256){% endmacro %}

{% macro spark__ldp_hash(columns) %}pmod(xxhash64({{ columns | join(', ') }}), 2147483647){% endmacro %}

{% macro spark__ldp_lines(text, order) -%}
    array_join(sort_array(collect_list(named_struct('place', {{ order }}, 'line', {{ text }}))).line, chr(10))
{%- endmacro %}

{% macro spark__ldp_matches(text, pattern) %}({{ text }} rlike '^({{ pattern }})$'){% endmacro %}

{% macro spark__ldp_raise(message) %}raise_error({{ message }}){% endmacro %}

{% macro spark__ldp_div(a, b) %}(({{ a }}) div ({{ b }})){% endmacro %}

{% macro spark__ldp_from_hex(text) %}try_cast(conv({{ text }}, 16, 10) as bigint){% endmacro %}

{% macro spark__ldp_each(list) %}explode({{ list }}){% endmacro %}

{% macro spark__ldp_each_with_next(list, name, next_name) -%}
    inline(arrays_zip({{ list }}, slice({{ list }}, 2, array_size({{ list }})))) as ({{ name }}, {{ next_name }})
{%- endmacro %}

{% macro spark__ldp_integers(first, last) %}sequence({{ first }}, {{ last }}){% endmacro %}

{% macro spark__ldp_length(list) %}array_size({{ list }}){% endmacro %}

{% macro spark__ldp_element(list, position) %}try_element_at({{ list }}, {{ position }}){% endmacro %}

{% macro spark__ldp_ascends(list) %}({{ list }} = sort_array(array_distinct(array_compact({{ list }})))){% endmacro %}

{% macro spark__ldp_from_json(text) %}from_json({{ text }}, 'array<bigint>'){% endmacro %}

{% macro spark__ldp_day_number(day) %}unix_date({{ day }}){% endmacro %}

{% macro spark__ldp_utc_date(instant) -%}
    date_from_unix_date(cast(floor(unix_seconds(try_cast({{ instant }} as timestamp)) / 86400) as int))
{%- endmacro %}

{% macro spark__ldp_type_family(type) %}
    {%- set integers = ['tinyint', 'smallint', 'int', 'bigint'] -%}
    {%- if type in integers -%}
        {%- do return('integer') -%}
    {%- elif type.startswith('array<') and type[6:-1] in integers -%}
        {%- do return('integers') -%}
    {%- endif -%}
    {%- do return({'date': 'date', 'timestamp': 'instant', 'string': 'text'}.get(type, 'other')) -%}
{% endmacro %}

{# The session method of dbt-spark seeds an empty text as the word None. #}
{% macro spark__ldp_unset_as_null(text) %}nullif({{ text }}, 'None'){% endmacro %}

{% macro spark__ldp_replace_by_day() %}
    {%- do return({'materialized': 'incremental', 'incremental_strategy': 'insert_overwrite', 'partition_by': ['tally_day']}) -%}
{% endmacro %}
