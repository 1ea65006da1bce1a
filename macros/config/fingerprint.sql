{#
    Version 1 of the fingerprint, over a protocol's columns as stored text. `alphabet_lines` holds
    "alphabet=<digest>" for each part, joined by newlines. geoldp.device.fingerprint is its twin.
#}
{% macro ldp_fingerprint(protocol, alphabet_lines) -%}
    {%- set text -%}
        concat_ws(
            chr(10),
            'geoldp-protocol-v1',
            {%- for column in geoldp.ldp_protocol_columns() if column.hashed %}
            '{{ column.name }}=' || {{ protocol }}.{{ column.name }},
            {%- endfor %}
            {{ alphabet_lines }}
        )
    {%- endset -%}
    'v1-' || substr({{ geoldp.ldp_sha256(text) }}, 1, 16)
{%- endmacro %}
