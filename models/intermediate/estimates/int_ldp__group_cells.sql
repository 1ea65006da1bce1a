-- One row for each cell of each group whose sum is estimated: regions, H3 parents, margins and pairs of margins.
{% set stale = geoldp.ldp_incremental('protocol_with_regions', settings=['ldp_parent_levels']) %}
{% set positions = range(1, geoldp.ldp_max_parts() + 1) %}

with cells as (
    select * from {{ ref('int_ldp__cells') }}
    where {{ stale.inputs }}
),

part_values as (
    {% for n in positions -%}
    select
        protocol_id,
        cell_index,
        {{ n }} as part_position,
        part_{{ n }}_name as part_name,
        part_{{ n }}_index as part_index,
        part_{{ n }}_value as cell,
        part_2_name is not null as is_product
    from cells
    where part_{{ n }}_name is not null
    {{ 'union all' if not loop.last }}
    {% endfor %}
),

-- Where an alphabet serves twice, as origin and destination, regions speak of its first part.
first_parts as (
    select
        protocol_id,
        alphabet_id,
        min(part_position) as part_position
    from {{ ref('int_ldp__protocol_parts') }}
    group by protocol_id, alphabet_id
),

first_maps as (
    select
        protocol_id,
        min(part_position) as part_position
    from {{ ref('int_ldp__protocol_parts') }}
    where alphabet_kind = 'h3'
    group by protocol_id
),

hexagons as (
    select
        protocol_id,
        cell_index,
        cell,
        {{ geoldp.ldp_h3_resolution('cell') }} as resolution
    from part_values
    inner join first_maps using (protocol_id, part_position)
    where cell != 'other'
),

parent_levels as (
    select
        protocol_id,
        {{ geoldp.ldp_each(geoldp.ldp_integers('coarsest', 'finest')) }} as parent_resolution,
        finest
    from (
        select
            protocol_id,
            greatest(min(resolution) - {{ geoldp.ldp_setting('ldp_parent_levels') }}, 0) as coarsest,
            max(resolution) as finest
        from hexagons
        group by protocol_id
    ) as spans
),

members as (
    select
        protocol_id,
        cell_index,
        'region' as group_kind,
        region_set as group_set,
        region as group_name,
        cast(null as bigint) as group_index,
        {{ geoldp.ldp_text('null') }} as second_set,
        {{ geoldp.ldp_text('null') }} as second_name
    from part_values
    inner join first_parts using (protocol_id, part_position)
    inner join {{ ref('stg_ldp__regions') }} using (alphabet_id, cell)

    union all

    select
        protocol_id, cell_index, 'region', 'h3_res_' || {{ geoldp.ldp_text('parent_resolution') }},
        {{ geoldp.ldp_h3_parent('cell', 'parent_resolution') }}, null, null, null
    from hexagons
    inner join parent_levels using (protocol_id)
    where parent_resolution <= resolution and parent_resolution < finest

    union all

    select protocol_id, cell_index, 'margin', part_name, cell, part_index, null, null
    from part_values
    where is_product

    union all

    select
        protocol_id, cell_index, 'pair', one.part_name, one.cell, null,
        another.part_name as second_set, another.cell as second_name
    from part_values as one
    inner join part_values as another using (protocol_id, cell_index)
    where one.part_position < another.part_position

    union all

    select protocol_id, cell_index, 'other', null, null, null, null, null
    from cells
    where is_other

    union all

    select protocol_id, cell_index, 'all', null, null, null, null, null
    from cells
),

numbered as (
    select
        *,
        dense_rank() over (
            partition by protocol_id order by group_kind, group_set, group_name, second_set, second_name
        ) as group_id
    from members
)

select
    *,
    count(*) over (partition by protocol_id, group_id) as n_cells
from numbered
