{#
    Version 1 of the fingerprint, over a protocol's columns as stored text. `alphabet_lines` holds
    "alphabet=<digest>" for each part, joined by newlines. geoldp.device.fingerprint is its twin.
#}
{% macro ldp_fingerprint(protocol, alphabet_lines) -%}
    {%- set text -%}
        'geoldp-protocol-v1' || chr(10)
        {%- for column in geoldp.ldp_protocol_columns() if column.hashed %}
        || coalesce('{{ column.name }}=' || {{ protocol }}.{{ column.name }} || chr(10), '')
        {%- endfor %}
        || {{ alphabet_lines }}
    {%- endset -%}
    'v1-' || substr({{ geoldp.ldp_sha256(text) }}, 1, 16)
{%- endmacro %}
