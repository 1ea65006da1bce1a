-- One row for each protocol and each cell of a named region.
with listed as (
    select
        *,
        -- A row that was added or moved by hand has other shares than the rest, and then none is true.
        min(coalesce(outside_share, -1)) over region = max(outside_share) over region
        and min(missed_share) over region = max(missed_share) over region as is_as_measured
    from {{ ref('stg_ldp__regions') }}
    window region as (partition by region_set, region, alphabet_id)
),

used_alphabets as (
    select distinct protocol_id, alphabet_id from {{ ref('ldp__protocol_parts') }}
)

select
    protocol_id, region_set, region, alphabet_id, cell,
    case when is_as_measured then outside_share end as outside_share,
    case when is_as_measured then missed_share end as missed_share
from listed
inner join used_alphabets using (alphabet_id)
