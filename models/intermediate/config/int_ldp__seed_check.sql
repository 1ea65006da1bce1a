-- One row for each problem in the seeds. While there is one, int_ldp__protocols stops every run.
with
{% for name, model_name in {
    'alphabet_rows': 'stg_ldp__alphabets',
    'protocol_rows': 'stg_ldp__protocols',
    'region_rows': 'stg_ldp__regions',
    'whole_alphabets': 'int_ldp__alphabets',
    'parsed_protocols': 'int_ldp__parsed_protocols',
    'protocol_parts': 'int_ldp__protocol_parts',
}.items() -%}
{{ name }} as (select * from {{ ref(model_name) }}){{ ',' if not loop.last }}

{% endfor -%}

{{ geoldp.ldp_alphabet_problems('alphabet_rows', 'whole_alphabets') }}  -- noqa: AL04

union all

{{ geoldp.ldp_protocol_problems('protocol_rows', 'parsed_protocols', 'protocol_parts') }}

union all

{{ geoldp.ldp_region_problems('region_rows', 'alphabet_rows', 'whole_alphabets') }}
