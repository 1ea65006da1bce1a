{% macro ldp_region_problems(regions, alphabet_rows, alphabets) -%}
    {{ geoldp.ldp_id_problems('ldp_regions: the region_set', 'select region_set as id from ' ~ regions) }}

    union all

    {% call geoldp.ldp_problems(5, 'ldp_regions: the row ({}, {}, {}, {})', 'region_set', 'region', 'alphabet_id', 'cell') %}
        select
            region_set, region, alphabet_id, cell,
            case
                when region_set || region || alphabet_id || cell is null
                    then 'needs a region_set, a region, an alphabet_id and a cell. Fill it in, or delete it'
                when lower(substr(region_set, 1, 7)) = 'h3_res_'
                    then 'uses a region_set that is reserved for H3 parents. Rename it'
                when alphabet_size is null then 'names an alphabet that ldp_alphabets does not hold. Correct or remove it'
                when cell_index is null then 'names a cell that its alphabet does not hold. Correct or remove it'
                when not has_sound_fit then 'needs a fit of inside, border or touching, or none. Correct it'
                when sum(n_counted) over (partition by region_set, alphabet_id, region) = 0
                    then 'belongs to a region whose cells are all only touching. Give it a cell, or delete its rows'
                when n_counted * sum(n_counted) over (partition by region_set, alphabet_id, cell) > 1
                    or count(*) over (partition by region_set, alphabet_id, region, cell) > 1
                    then 'has a cell that is listed twice in its set, and would be counted twice. '
                        || 'Delete one row; regions that overlap belong in separate sets'
                when not has_sound_shares
                    then 'needs an outside_share and a missed_share from 0 to 1. Clear them if they are unknown'
                else 'has a region that ' || {{ geoldp.ldp_label_fault('region') }}
            end as fault
        from (select *, case when fit = 'touching' then 0 else 1 end as n_counted from {{ regions }}) as regions
        left join {{ alphabets }} as alphabets using (alphabet_id)
        left join (select * from {{ alphabet_rows }} where shape_part = 1) as cells using (alphabet_id, cell)
    {% endcall %}
{%- endmacro %}
