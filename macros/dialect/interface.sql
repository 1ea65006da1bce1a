{# Everything that differs between engines. An engine is one file that implements each of these. #}

{# Lower-case hex SHA-256 of UTF-8 text. #}
{% macro ldp_sha256(text) %}{{ return(adapter.dispatch('ldp_sha256', 'geoldp')(text)) }}{% endmacro %}

{# A fast hash of several columns, small enough to sum. #}
{% macro ldp_hash(columns) %}{{ return(adapter.dispatch('ldp_hash', 'geoldp')(columns)) }}{% endmacro %}

{# An aggregate: texts in the given order, joined by newlines. #}
{% macro ldp_lines(text, order) %}{{ return(adapter.dispatch('ldp_lines', 'geoldp')(text, order)) }}{% endmacro %}

{# Whether all of a text matches a pattern that has no backslash. #}
{% macro ldp_matches(text, pattern) %}{{ return(adapter.dispatch('ldp_matches', 'geoldp')(text, pattern)) }}{% endmacro %}

{# Stops the query with a message. #}
{% macro ldp_raise(message) %}{{ return(adapter.dispatch('ldp_raise', 'geoldp')(message)) }}{% endmacro %}

{# Whole-number division. #}
{% macro ldp_div(a, b) %}{{ return(adapter.dispatch('ldp_div', 'geoldp')(a, b)) }}{% endmacro %}

{# A hex text as a bigint. #}
{% macro ldp_from_hex(text) %}{{ return(adapter.dispatch('ldp_from_hex', 'geoldp')(text)) }}{% endmacro %}

{# In a select list: one row for each element of a list. #}
{% macro ldp_each(list) %}{{ return(adapter.dispatch('ldp_each', 'geoldp')(list)) }}{% endmacro %}

{# In a select list: the same, with the element after each, which is null after the last. It names both columns. #}
{% macro ldp_each_with_next(list, name, next_name) %}
    {{- return(adapter.dispatch('ldp_each_with_next', 'geoldp')(list, name, next_name)) -}}
{% endmacro %}

{# The list of integers from first to last, both included. #}
{% macro ldp_integers(first, last) %}{{ return(adapter.dispatch('ldp_integers', 'geoldp')(first, last)) }}{% endmacro %}

{% macro ldp_length(list) %}{{ return(adapter.dispatch('ldp_length', 'geoldp')(list)) }}{% endmacro %}

{# An element by position: 1 is the first and -1 the last. Null past the end. #}
{% macro ldp_element(list, position) %}{{ return(adapter.dispatch('ldp_element', 'geoldp')(list, position)) }}{% endmacro %}

{# Whether a list ascends strictly and holds no null. Not true for a null list. #}
{% macro ldp_ascends(list) %}{{ return(adapter.dispatch('ldp_ascends', 'geoldp')(list)) }}{% endmacro %}

{# A JSON array of integers as a list; the argument may be null. #}
{% macro ldp_from_json(text) %}{{ return(adapter.dispatch('ldp_from_json', 'geoldp')(text)) }}{% endmacro %}

{# Days since 1970-01-01. #}
{% macro ldp_day_number(day) %}{{ return(adapter.dispatch('ldp_day_number', 'geoldp')(day)) }}{% endmacro %}

{# The UTC date of an instant, or of text with an offset, whatever the session's time zone. #}
{% macro ldp_utc_date(instant) %}{{ return(adapter.dispatch('ldp_utc_date', 'geoldp')(instant)) }}{% endmacro %}

{# What a column type is: integer, integers (a list), date, instant, text or other. #}
{% macro ldp_type_family(type) %}{{ return(adapter.dispatch('ldp_type_family', 'geoldp')(type)) }}{% endmacro %}

{# An optional text column of a seed, null where the file left it empty. #}
{% macro ldp_unset_as_null(text) %}{{ return(adapter.dispatch('ldp_unset_as_null', 'geoldp')(text)) }}{% endmacro %}

{# The config of an incremental model that replaces each tally_day that it selects. That column comes last. #}
{% macro ldp_replace_by_day() %}{{ return(adapter.dispatch('ldp_replace_by_day', 'geoldp')()) }}{% endmacro %}
