{% for name in ['cell_estimates', 'region_estimates', 'combined_estimates', 'margins'] %}
select
    '{{ name }}' as table_name,
    period_start
from {{ ref('ldp__' ~ name) }}
where not coalesce(
    estimated_count between ci_low - 1e-6 and ci_high + 1e-6 and standard_error between 0 and 1e300,
    estimated_count is not null and interval_note is not null
)
{{ 'union all' if not loop.last }}
{% endfor %}
