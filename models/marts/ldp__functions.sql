-- One row for each SQL function of the published file. They are made from the macros that the models use.
-- depends_on: {{ ref('int_ldp__protocols') }}
{% for function in (geoldp.ldp_stored_functions() if execute else []) %}
select
    '{{ function.signature }}' as signature,
    '{{ function.description }}' as description,
    'create or replace macro {{ function.signature }} as {{ function.body | replace("'", "''") }}' as definition
{{ 'union all' if not loop.last }}
{% endfor %}
