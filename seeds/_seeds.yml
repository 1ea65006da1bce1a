version: 2

# Every column is text. Otherwise dbt turns the id 007 into 7 and the epsilon 1.10 into 1.1.
# geoldp adds a column here when it first writes one.
seeds:
  - name: ldp_alphabets
    description: The ordered cells of every alphabet. `geoldp alphabet` writes it; a row never changes.
    config:
      column_types:
        alphabet_id: string
        cell_index: string
        cell: string

  - name: ldp_protocols
    description: >
      Every protocol. `geoldp protocol` writes it. Only series, floor, target_se, false_discovery_rate,
      population and retired_on may be edited.
    config:
      column_types:
        protocol_id: string
        alphabet_id: string
        mechanism: string
        epsilon: string
        fingerprint: string
        subset_size: string
        prime: string
        dimension: string
        truth_probability: string
        yes_probability: string
        yes_index: string
        max_ticks: string
        sample_rate: string
        memo_epsilon: string
        budget: string
        budget_days: string
        max_reports: string
        report_period: string
        series: string
        floor: string
        target_se: string
        false_discovery_rate: string
        population: string
        retired_on: string

  - name: ldp_regions
    description: The cells of each named region. `geoldp regions` writes it.
    config:
      column_types:
        region_set: string
        region: string
        alphabet_id: string
        cell: string
