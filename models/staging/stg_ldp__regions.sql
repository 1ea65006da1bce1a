-- One row for each row of the regions seed, and none if the project has no regions.
{% set regions = geoldp.ldp_input('ldp_regions') %}
{% set names = ['region_set', 'region', 'alphabet_id', 'cell'] %}
{% set types = geoldp.ldp_seed_columns(regions, names, ['outside_share', 'missed_share']) if regions else {} %}

with texts as (
    select
        {% for name in names -%}
        {{ geoldp.ldp_as_text(name, types) }} as {{ name }},
        {% endfor -%}
        {{ geoldp.ldp_unset_as_null(geoldp.ldp_as_text('outside_share', types)) }} as outside_text,
        {{ geoldp.ldp_unset_as_null(geoldp.ldp_as_text('missed_share', types)) }} as missed_text
    {{ 'from ' ~ regions if regions else 'where false' }}
),

shares as (
    select
        *,
        {{ geoldp.ldp_parse('outside_text', 'double') }} as outside_share,
        {{ geoldp.ldp_parse('missed_text', 'double') }} as missed_share
    from texts
)

select
    region_set, region, alphabet_id, cell, outside_share, missed_share,
    coalesce(
        outside_share between 0 and 1 and missed_share between 0 and 1, outside_text is null and missed_text is null
    ) as has_sound_shares
from shares
