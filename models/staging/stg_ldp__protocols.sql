-- One row for each row of the protocols seed, as the stored text that the fingerprint hashes.
{% set protocols = geoldp.ldp_input('ldp_protocols') %}
{% set required = ['protocol_id', 'alphabet_id', 'mechanism', 'epsilon', 'fingerprint'] %}
{% set types = geoldp.ldp_input_columns(protocols, required) %}

select
    {{ geoldp.ldp_as_text('protocol_id', types) }} as protocol_id,
    {{ geoldp.ldp_as_text('alphabet_id', types) }} as alphabet_id,
    {% for column in geoldp.ldp_protocol_columns() -%}
    {{ geoldp.ldp_unset_as_null(geoldp.ldp_as_text(column.name, types)) }} as {{ column.name }},
    {% endfor -%}
    {{ geoldp.ldp_as_text('fingerprint', types) }} as fingerprint
from {{ protocols }}
