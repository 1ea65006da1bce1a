version: 2

models:
  - name: int_ldp__settings
    description: >
      One row: the package's vars as dbt resolved them, as text, and a digest of them and the seeds.
      It is built after the tables that store results, so a run that stops early leaves it as it was.
    columns:
      - name: ldp_period
        description: The var, or its default.
      - name: ldp_floor
        description: The var, or its default.
      - name: ldp_false_discovery_rate
        description: The var, or its default.
      - name: ldp_parent_levels
        description: The var, or its default.
      - name: ldp_trend_periods
        description: The var, or its default.
      - name: ldp_max_rejected_share
        description: The var, or its default.
      - name: ldp_max_other_share
        description: The var, or its default.
      - name: ldp_smoothing_history
        description: The var, or its default.
      - name: ldp_reports
        description: The relation that the var names. Empty if it is not set.
      - name: ldp_tallies
        description: The relation that the var names. Empty if it is not set.
      - name: digest
        description: Changes with any of these vars, and with any row of the three seeds.
      - name: is_complete
        description: Whether one run has built every model of the package since the digest last changed.
