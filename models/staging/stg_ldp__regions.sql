-- One row for each row of the regions seed, and none if the project has no regions.
{% set regions = geoldp.ldp_input('ldp_regions') %}
{% set names = ['region_set', 'region', 'alphabet_id', 'cell'] %}
{% set types = geoldp.ldp_seed_columns(regions, names, ['outside_share', 'missed_share', 'fit']) if regions else {} %}

with texts as (
    select
        {% for name in names -%}
        {{ geoldp.ldp_as_text(name, types) }} as {{ name }},
        {% endfor -%}
        {{ geoldp.ldp_unset_as_null(geoldp.ldp_as_text('outside_share', types)) }} as outside_text,
        {{ geoldp.ldp_unset_as_null(geoldp.ldp_as_text('missed_share', types)) }} as missed_text,
        {{ geoldp.ldp_unset_as_null(geoldp.ldp_as_text('fit', types)) }} as fit_text
    {{ 'from ' ~ regions if regions else 'where false' }}
),

shares as (
    select
        *,
        {{ geoldp.ldp_parse('outside_text', 'double') }} as outside_share,
        {{ geoldp.ldp_parse('missed_text', 'double') }} as missed_share
    from texts
),

-- A row that was added or moved by hand has other shares than the rest of its region, and then none is true.
compared as (
    select
        *,
        min(coalesce(outside_share, -1)) over region = max(outside_share) over region
        and min(missed_share) over region = max(missed_share) over region as is_as_measured,
        count(coalesce(outside_text, missed_text)) over region = 0 as has_no_shares,
        count(fit_text) over region as n_fits,
        count(*) over region as n_rows
    from shares
    window region as (partition by region_set, region, alphabet_id)
)

select
    region_set, region, alphabet_id, cell,
    case when is_as_measured then outside_share end as outside_share,
    case when is_as_measured then missed_share end as missed_share,
    -- Shares show that a region came from a boundary. Unless both are 0, its count has no bounds without the fits.
    case
        when fit_text = 'touching' or n_fits = n_rows and (is_as_measured or has_no_shares) then fit_text
        when n_fits = 0 and (has_no_shares or is_as_measured and outside_share + missed_share = 0) then null
        else 'unknown'
    end as fit,
    coalesce(fit_text in ('inside', 'border', 'touching'), true) as has_sound_fit,
    coalesce(
        outside_share between 0 and 1 and missed_share between 0 and 1, outside_text is null and missed_text is null
    ) as has_sound_shares
from compared
