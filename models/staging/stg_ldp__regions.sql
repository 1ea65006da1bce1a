-- One row for each row of the regions seed, and none if the project has no regions.
{% set regions = geoldp.ldp_input('ldp_regions') %}
{% set names = ['region_set', 'region', 'alphabet_id', 'cell'] %}
{% set types = geoldp.ldp_input_columns(regions, names) if regions else {} %}

select
    {% for name in names -%}
    {{ geoldp.ldp_as_text(name, types) }} as {{ name }}{{ ',' if not loop.last }}
    {% endfor %}
{{ 'from ' ~ regions if regions else 'where false' }}
