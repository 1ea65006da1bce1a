-- One row for each protocol, period, part of buckets and quantile: the bucket that holds it, and a 95% interval.
{{ config(materialized='table', tags=['ldp_buckets']) }}

-- The share of the answers that lie below each cut between two buckets.
with cuts as (
    select
        protocol_id, period_start, period_end, part_name, n_reports, has_interval, interval_note,
        group_index as cut,
        case when group_kind = 'below' then estimated_share else 1 - estimated_share end as share,
        case when group_kind = 'below' then ci_low else estimated_total - ci_high end / estimated_total as share_low,
        case when group_kind = 'below' then ci_high else estimated_total - ci_low end / estimated_total as share_high
    from {{ ref('int_ldp__group_estimates') }}
    where group_kind in ('below', 'above')
),

quantiles as (
    {% for quantile in [0.25, 0.5, 0.75, 0.9] -%}
    select {{ geoldp.ldp_double(quantile) }} as quantile{{ ' union all' if not loop.last }}
    {% endfor %}
),

-- Noisy shares need not rise, so the estimate counts the cuts that fall short, and each end takes the furthest cut in
-- doubt. An end is then wrong only if one given interval is: that of the cut beside the true bucket.
cuts_below as (
    select
        protocol_id, period_start, period_end, part_name, quantile, n_reports, has_interval, interval_note,
        count(case when share < quantile then 1 end) as likely,
        coalesce(min(case when share_high >= quantile then cut end), count(*)) as fewest,
        coalesce(max(case when share_low < quantile then cut end) + 1, 0) as most
    from cuts
    cross join quantiles
    group by protocol_id, period_start, period_end, part_name, quantile, n_reports, has_interval, interval_note
),

sizes as (
    select protocol_id, alphabet_size from {{ ref('int_ldp__protocols') }}
),

parts as (
    select protocol_id, part_name, alphabet_id, part_size, {{ geoldp.ldp_bucket_stride() }} as stride
    from {{ ref('int_ldp__protocol_parts') }}
    inner join sizes using (protocol_id)
),

indexed as (
    select
        *,
        least(likely * stride + {{ geoldp.ldp_div('stride', 2) }}, part_size - 1) as bucket_index,
        case when has_interval then fewest * stride end as low_index,
        case when has_interval then least((most + 1) * stride, part_size) - 1 end as high_index
    from cuts_below
    inner join parts using (protocol_id, part_name)
),

buckets as (
    select alphabet_id, cell_index, cell from {{ ref('stg_ldp__alphabets') }}
    where shape_part = 1
)

select
    indexed.protocol_id,
    indexed.period_start,
    indexed.period_end,
    indexed.part_name,
    indexed.quantile,
    buckets.cell as bucket,
    lows.cell as low,
    highs.cell as high,
    indexed.bucket_index,
    indexed.low_index,
    indexed.high_index,
    indexed.n_reports,
    indexed.interval_note
from indexed
inner join buckets on indexed.alphabet_id = buckets.alphabet_id and indexed.bucket_index = buckets.cell_index
left join buckets as lows on indexed.alphabet_id = lows.alphabet_id and indexed.low_index = lows.cell_index
left join buckets as highs on indexed.alphabet_id = highs.alphabet_id and indexed.high_index = highs.cell_index
