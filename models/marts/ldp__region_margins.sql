-- One row for each protocol over several alphabets, period, part and region of that part.
{% set stale = geoldp.ldp_incremental('period', settings=['floor', 'false_discovery_rate']) %}
{% set products = 'select products.protocol_id from ' ~ ref('int_ldp__protocols') ~ ' as products where n_parts > 1' %}

{{ geoldp.ldp_region_table('protocol_id in (' ~ products ~ ') and ' ~ stale.inputs) }}
