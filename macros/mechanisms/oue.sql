{# Optimized unary encoding: one independent bit for each cell. #}
{% macro ldp_oue(e, d) %}
    {%- set p = geoldp.ldp_double('0.5') -%}
    {%- set q = '1 / ({e} + 1)'.format(e=e) -%}
    {%- do return({
        'payload': "'bits'", 'index_bound': d, 'bits_length': 'null', 'may_have': ['memo_epsilon'],
        'p': p, 'q': q, 'pair_inside': p ~ ' * ' ~ q, 'pair_outside': 'pow(' ~ q ~ ', 2)',
        'best_p': p, 'best_q': q,
    }) -%}
{% endmacro %}
