name: geoldp_project
version: "1.0.0"
config-version: 2
profile: geoldp_project

flags:
  send_anonymous_usage_stats: false
  # Without it dbt warns that the package reads this project's seeds, which --warn-error makes an error.
  require_ref_searches_node_package_before_root: true

vars:
  ldp_period: week  # day, week, month or all; `geoldp build --period` rewrites this line
  ldp_smoothing: true  # needs the geoldp Python package beside dbt
  ldp_regions: "{{ ref('ldp_regions') }}"

seeds:
  geoldp_project:
    # Seeding into an existing table goes by position, and would swap reordered columns.
    +full_refresh: true
