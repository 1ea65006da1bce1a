-- One row, or an error that names what is wrong with the seeds. It is a model, not a test, so it stops `dbt run` too.
{% set alphabets = ref('stg_ldp__alphabets') %}

with problems as (
    {{ geoldp.ldp_alphabet_problems(alphabets) }}
    union all
    {{ geoldp.ldp_protocol_problems(
        ref('stg_ldp__protocols'), ref('int_ldp__parsed_protocols'), ref('ldp__protocol_parts')
    ) }}
    union all
    {{ geoldp.ldp_region_problems(ref('stg_ldp__regions'), alphabets) }}
),

ranked as (
    select
        problem,
        rank() over (order by depth) as depth_rank,
        row_number() over (order by depth, problem) as place
    from problems
)

select
    case
        when count(*) = 0 then true
        else {{ geoldp.ldp_raise(geoldp.ldp_lines('problem', 'place')) }}
    end as is_valid
from ranked
where depth_rank = 1 and place <= 5
