{# An epsilon to four places, rounded up so that the words never promise more than the number. #}
{% macro ldp_epsilon_text(epsilon) -%}
    regexp_replace(cast(cast(ceil({{ epsilon }} * 10000 - 1e-6) / 10000 as decimal(30, 4)) as string), '[.]?0+$', '')
{%- endmacro %}
