version: 2

# Every column is text. Otherwise dbt turns the id 007 into 7 and the epsilon 1.10 into 1.1.
# geoldp adds a column here when it first writes one.
seeds:
  - name: ldp_alphabets
    description: The ordered cells of every alphabet. `geoldp alphabet` writes it; a row never changes.
    config:
      column_types:
        alphabet_id: &text "{{ 'string' if target.type in ('spark', 'databricks') else 'text' }}"
        cell_index: *text
        cell: *text

  - name: ldp_protocols
    description: >
      Every protocol. `geoldp protocol` writes it. Only series, floor, target_se, false_discovery_rate,
      population and retired_on may be edited.
    config:
      column_types:
        protocol_id: *text
        alphabet_id: *text
        mechanism: *text
        epsilon: *text
        fingerprint: *text
        subset_size: *text
        prime: *text
        dimension: *text
        truth_probability: *text
        yes_probability: *text
        yes_index: *text
        max_ticks: *text
        sample_rate: *text
        memo_epsilon: *text
        budget: *text
        budget_days: *text
        max_reports: *text
        report_period: *text
        series: *text
        floor: *text
        target_se: *text
        false_discovery_rate: *text
        population: *text
        retired_on: *text

  - name: ldp_regions
    description: The cells of each named region. `geoldp regions` writes it.
    config:
      column_types:
        region_set: *text
        region: *text
        alphabet_id: *text
        cell: *text
