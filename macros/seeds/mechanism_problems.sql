{# The first rule of its mechanism that a row breaks. #}
{% macro ldp_mechanism_fault() -%}
    {%- set mechanisms = geoldp.ldp_mechanisms() -%}
    {%- set optional = mechanisms.values() | map(attribute='needs', default=[]) | sum(start=[])
        + mechanisms.values() | map(attribute='may_have', default=[]) | sum(start=[]) -%}
    case mechanism
        {%- for name, rules in mechanisms.items() %}
        when '{{ name }}' then case
            {%- for column in optional | unique if column not in rules.get('may_have', []) %}
            {%- if column in rules.get('needs', []) %}
            when {{ column }} is null then 'has no {{ column }}, which {{ name }} needs'
            {%- else %}
            when {{ column }} is not null then 'has a {{ column }}, which means nothing to {{ name }}'
            {%- endif %}
            {%- endfor %}
            {%- for condition, fault in rules.get('faults', {}).items() %}
            when {{ condition }} then '{{ fault }}'
            {%- endfor %}
        end
        {%- endfor %}
        else 'has the mechanism "' || mechanism || '", which must be one of {{ mechanisms | join(', ') }}'
    end || '. Write it with `geoldp protocol`'
{%- endmacro %}
