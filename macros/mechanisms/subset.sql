{# Subset selection: exactly subset_size distinct cells, more likely to hold the true one. #}
{% macro ldp_subset(e, d) %}
    {%- set stored = geoldp.ldp_subset_rates(e, d, 'subset_size') -%}
    {%- set fewer = geoldp.ldp_subset_rates(e, d, 'greatest(floor({d} / ({e} + 1)), 1)'.format(e=e, d=d)) -%}
    {%- set more = geoldp.ldp_subset_rates(e, d, 'ceil({d} / ({e} + 1))'.format(e=e, d=d)) -%}
    {%- set choose = 'case when ' ~ geoldp.ldp_total_variance(more.p, more.q, d) ~ ' < '
        ~ geoldp.ldp_total_variance(fewer.p, fewer.q, d) ~ ' then {} else {} end' -%}
    {%- do return({
        'payload': "'bits'", 'index_bound': d, 'bits_length': 'subset_size',
        'needs': ['subset_size'],
        'faults': {'subset_size >= alphabet_size': 'needs a subset_size below its number of cells'},
        'p': stored.p, 'q': stored.q,
        'pair_inside': '{p} * (subset_size - 1) / ({d} - 1)'.format(p=stored.p, d=d),
        'pair_outside': '(subset_size - 1) * (subset_size - 2 * {p}) / (({d} - 1) * greatest({d} - 2, 1))'
            .format(p=stored.p, d=d),
        'best_p': choose.format(more.p, fewer.p), 'best_q': choose.format(more.q, fewer.q),
    }) -%}
{% endmacro %}


{% macro ldp_subset_rates(e, d, k) %}
    {%- set p = '({k} * {e} / ({k} * {e} + {d} - {k}))'.format(e=e, d=d, k=k) -%}
    {%- do return({'p': p, 'q': '(({k} - {p}) / ({d} - 1))'.format(p=p, d=d, k=k)}) -%}
{% endmacro %}
