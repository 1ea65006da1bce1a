version: 2

models:
  - name: ldp__smoothed_cells
    description: >
      The most accurate map: one row for each period and cell of a map protocol, and of a product with one map
      and at most 64 combinations of its other parts. Each cell borrows from its H3 neighbours, from earlier periods
      and from the other combinations, so the counts are biased and have no intervals; use ldp__cell_estimates for
      sums and tests. The var ldp_smoothing_history switches the last two off. Only periods whose inputs changed are
      computed again. Built on DuckDB when the var ldp_smoothing is true, and needs the geoldp Python package.
    config:
      enabled: "{{ (var('ldp_smoothing', target.name == 'geoldp_demo') | string | lower == 'true' and target.type == 'duckdb') | as_bool }}"
      materialized: incremental
      incremental_strategy: delete+insert
      unique_key: [protocol_id, period_start]
      contract:
        enforced: false # dbt enforces contracts on SQL models only
      meta:
        ldp_smoothing_history: "{{ var('ldp_smoothing_history', true) }}"
      # Periods can vanish, and a protocol can cease to be a map.
      post_hook: "{{ geoldp.ldp_delete_outdated(geoldp.ldp_estimated_periods(), 'left(stored.input_digest, 32)') }}"
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__smoothed_cells_has_sound_rows
          arguments:
            key: protocol_id, period_start, cell_index
            numbered_by: cell_index
            rule: smoothed_count >= 0 and isfinite(smoothed_count)
    columns:
      - name: protocol_id
        data_type: varchar
        description: The protocol that the reports were sent under.
      - name: period_start
        data_type: date
        description: The period's first day, in the protocol's time zone.
      - name: period_end
        data_type: date
        description: The day after the period's last.
      - name: cell_index
        data_type: integer
        description: The cell's place in the protocol's alphabet, from 0.
      - name: cell
        data_type: varchar
        description: An H3 id, a district or `other`. For a product, its parts joined by ` | `.
      - name: smoothed_count
        data_type: double
        description: Never negative. A period's counts sum to the estimated_total of ldp__cell_estimates.
      - name: smoothed_share
        data_type: double
        description: smoothed_count over that total.
      - name: input_digest
        data_type: varchar
        description: Changes with the method, and with the inputs of this period or of one that it learns from. The period is then computed again.
