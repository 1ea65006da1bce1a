{#
    Two coins for each bit: the first says to tell the truth, and otherwise the second gives the answer.
    A single-bit question sends its one answer as the index of yes or of no.
#}
{% macro ldp_two_coin(e, d) %}
    {%- set q = '((1 - truth_probability) * yes_probability)' -%}
    {%- set p = '(truth_probability + ' ~ q ~ ')' -%}
    {%- set independent = 'case when yes_index is null then {} * {} else 0 end' -%}
    {%- set best_p = '(1 / (1 + sqrt(({d} - 1 + 1 / {e}) / ({d} - 1 + {e}))))'.format(e=e, d=d) -%}
    {%- do return({
        'payload': "'bits'", 'index_bound': d,
        'bits_length': 'case when yes_index is not null then 1 end',
        'is_complete': '{q} > 0 and {p} < 1 and (yes_index is null or {d} = 2)'.format(p=p, q=q, d=d),
        'p': p, 'q': q,
        'pair_inside': independent.format(p, q), 'pair_outside': independent.format(q, q),
        'best_p': best_p, 'best_q': '{p} / ({p} + (1 - {p}) * {e})'.format(p=best_p, e=e),
    }) -%}
{% endmacro %}
