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
        'needs': ['truth_probability', 'yes_probability'], 'may_have': ['yes_index', 'max_ticks'],
        'faults': {
            'yes_index is not null and (max_ticks is not null or alphabet_size != 2 or not is_labels)':
                'has a yes_index, which needs one alphabet of two labels and no max_ticks',
            'max_ticks is not null and (max_ticks > alphabet_size or n_parts > 1 or is_map)':
                'has max_ticks, which needs one alphabet of at least that many labels or buckets',
            'abs(' ~ geoldp.ldp_two_coin_epsilon() ~ ' - epsilon) > 1e-6':
                'states an epsilon that is not that of its two coins',
        },
        'p': p, 'q': q,
        'pair_inside': independent.format(p, q), 'pair_outside': independent.format(q, q),
        'best_p': best_p, 'best_q': '{p} / ({p} + (1 - {p}) * {e})'.format(p=best_p, e=e),
    }) -%}
{% endmacro %}


{# The worst case: one answer sets as many bits as it may, and the other as many of the rest. #}
{% macro ldp_two_coin_epsilon() -%}
    {%- set set_bit = 'ln(1 + truth_probability / ((1 - truth_probability) * yes_probability))' -%}
    {%- set clear_bit = 'ln(1 + truth_probability / ((1 - truth_probability) * (1 - yes_probability)))' -%}
    {%- set ticks = 'coalesce(max_ticks, 1)' -%}
    {{ ticks }} * greatest({{ set_bit }}, {{ clear_bit }})
    + case when yes_index is null then least({{ ticks }}, alphabet_size - {{ ticks }}) else 0 end
        * least({{ set_bit }}, {{ clear_bit }})
{%- endmacro %}
