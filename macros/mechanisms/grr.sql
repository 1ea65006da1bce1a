{# Generalized randomized response: the true index, or one of the others, uniformly. #}
{% macro ldp_grr(e, d) %}
    {%- set p = '{e} / ({e} + {d} - 1)'.format(e=e, d=d) -%}
    {%- set q = '1 / ({e} + {d} - 1)'.format(e=e, d=d) -%}
    {%- do return({
        'payload': "'value'", 'index_bound': d, 'bits_length': 'null', 'may_have': ['memo_epsilon'],
        'p': p, 'q': q, 'pair_inside': '0', 'pair_outside': '0',
        'best_p': p, 'best_q': q,
    }) -%}
{% endmacro %}
