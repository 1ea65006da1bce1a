{# Text in Unicode form NFC. Spark has no such function, and leaves it as it is. #}
{% macro ldp_nfc(text) %}{{ return(adapter.dispatch('ldp_nfc', 'geoldp')(text)) }}{% endmacro %}
{% macro default__ldp_nfc(text) %}normalize({{ text }}, nfc){% endmacro %}
{% macro duckdb__ldp_nfc(text) %}nfc_normalize({{ text }}){% endmacro %}
{% macro spark__ldp_nfc(text) %}{{ text }}{% endmacro %}
