{# An epsilon to four places, rounded up so that the words never promise more than the number. #}
{% macro ldp_epsilon_text(epsilon) -%}
    regexp_replace({{ geoldp.ldp_text(geoldp.ldp_rounded('ceil(' ~ epsilon ~ ' * 10000 - 1e-6) / 10000', 4)) }}, '[.]?0+$', '')
{%- endmacro %}
