-- One row for each row of the protocols seed, as the stored text that the fingerprint hashes.
{% set protocols = geoldp.ldp_input('ldp_protocols') %}
{% set names = geoldp.ldp_protocol_columns() | map(attribute='name') | list %}
{% set required = ['protocol_id', 'alphabet_id', 'mechanism', 'epsilon', 'fingerprint'] %}
{% set types = geoldp.ldp_seed_columns(protocols, required, names) %}

select
    {{ geoldp.ldp_as_text('protocol_id', types) }} as protocol_id,
    {{ geoldp.ldp_as_text('alphabet_id', types) }} as alphabet_id,
    {% for name in names -%}
    {{ geoldp.ldp_unset_as_null(geoldp.ldp_as_text(name, types)) }} as {{ name }},
    {% endfor -%}
    {{ geoldp.ldp_as_text('fingerprint', types) }} as fingerprint
from {{ protocols }}
