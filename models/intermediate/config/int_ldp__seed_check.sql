-- One row for each problem in the seeds. While there is one, int_ldp__protocols stops every run.
{% set alphabet_rows, alphabets = ref('stg_ldp__alphabets'), ref('int_ldp__alphabets') %}

{{ geoldp.ldp_alphabet_problems(alphabet_rows, alphabets) }}  -- noqa: AL04

union all

{{ geoldp.ldp_protocol_problems(
    ref('stg_ldp__protocols'), ref('int_ldp__parsed_protocols'), ref('int_ldp__protocol_parts')
) }}

union all

{{ geoldp.ldp_region_problems(ref('stg_ldp__regions'), alphabet_rows, alphabets) }}
