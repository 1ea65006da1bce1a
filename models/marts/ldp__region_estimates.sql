-- One row for each protocol, period and region, named or an H3 parent. In a product it is that of the first part.
{% set stale = geoldp.ldp_incremental('period', settings=['floor', 'false_discovery_rate']) %}

{{ geoldp.ldp_region_table('is_first and ' ~ stale.inputs) }}
