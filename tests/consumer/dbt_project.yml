# A project of someone else's, which installs geoldp and points it at its own tables.
name: consumer
version: "1.0.0"
config-version: 2
profile: consumer

flags:
  send_anonymous_usage_stats: false
  require_ref_searches_node_package_before_root: true

vars:
  ldp_reports: "{{ source('app', 'uploads') }}"
  ldp_alphabets: "{{ ref('our_alphabets') }}"
  ldp_protocols: "{{ ref('our_protocols') }}"
  ldp_regions: "{{ ref('our_regions') }}"
  ldp_period: day

seeds:
  consumer:
    +full_refresh: true
    our_protocols:
      +column_types:
        epsilon: "{{ 'string' if target.type == 'spark' else 'text' }}"
