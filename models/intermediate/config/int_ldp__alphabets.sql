-- One row for each alphabet. geoldp.device.alphabet has the twins of its digest and its kind.
with cells as (
    select
        *,
        max(cell_index) over (partition by alphabet_id) as last_index
    from {{ ref('stg_ldp__alphabets') }}
    where shape_part = 1
),

alphabets as (
    select
        alphabet_id,
        count(*) as alphabet_size,
        max(case when cell_index = last_index then cell end) as last_cell,
        {{ geoldp.ldp_lines('cell', 'cell_index') }} as cell_lines,
        bool_or(is_h3) as has_h3,
        bool_or(cell like '(-inf, %') as has_bucket
    from cells
    group by alphabet_id
),

shapes as (
    select
        alphabet_id,
        {{ geoldp.ldp_lines('shape', 'cell_index') }} as shape_lines
    from ({{ geoldp.ldp_district_shapes(ref('stg_ldp__alphabets')) }}) as districts
    group by alphabet_id
)

select
    alphabet_id,
    alphabet_size,
    last_cell,
    {{ geoldp.ldp_sha256("cell_lines || coalesce(chr(10) || chr(10) || shape_lines, '')") }} as digest,
    -- One telling cell is enough, so that a damaged map is refused and not taken for labels.
    case
        when shape_lines is not null then 'districts'
        when has_h3 then 'h3'
        when has_bucket then 'buckets'
        else 'labels'
    end as alphabet_kind
from alphabets
left join shapes using (alphabet_id)
