-- One row for each alphabet.
select
    alphabet_id,
    count(*) as alphabet_size,
    {{ geoldp.ldp_sha256(geoldp.ldp_lines('cell', 'cell_index')) }} as digest,
    case
        when
            bool_and(cell = 'other' or {{ geoldp.ldp_matches('cell', '8[0-9a-f]{14}') }})
            and max_by(cell, cell_index) = 'other'
            then 'h3'
        when bool_and(cell like '(-inf, %)' or cell like '[%, %)') then 'buckets'
        else 'labels'
    end as alphabet_kind
from {{ ref('stg_ldp__alphabets') }}
group by alphabet_id
