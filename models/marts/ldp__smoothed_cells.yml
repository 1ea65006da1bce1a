version: 2

models:
  - name: ldp__smoothed_cells
    description: >
      The most accurate map: one row for each period and cell of a map protocol, and of a product with one map
      and at most 64 combinations of its other parts. Each cell borrows from its H3 neighbours, so the counts are
      biased and have no intervals; use ldp__cell_estimates for sums and tests. Only periods whose inputs changed
      are computed again. Built on DuckDB when the var ldp_smoothing is true, and needs the geoldp Python package.
    config:
      enabled: "{{ (var('ldp_smoothing', target.name == 'geoldp_demo') | string | lower == 'true' and target.type == 'duckdb') | as_bool }}"
      materialized: incremental
      incremental_strategy: delete+insert
      unique_key: [protocol_id, period_start]
      contract:
        enforced: false # dbt enforces contracts on SQL models only
      # A change of the period or of the seeds can make stored periods vanish.
      post_hook: >
        delete from {{ this }} as stored
        where not exists (
            select 1
            from {{ ref('int_ldp__cell_variances') }} as current_cells
            where current_cells.protocol_id = stored.protocol_id
                and current_cells.period_start = stored.period_start
                and current_cells.cell = stored.cell
        )
    columns:
      - name: protocol_id
        data_type: varchar
        description: The protocol that the reports were sent under.
      - name: period_start
        data_type: date
        description: The period's first day, in UTC.
      - name: period_end
        data_type: date
        description: The day after the period's last.
      - name: cell_index
        data_type: integer
        description: The cell's place in the protocol's alphabet, from 0.
      - name: cell
        data_type: varchar
        description: An H3 id or `other`. For a product, its parts joined by ` | `.
      - name: smoothed_count
        data_type: double
        description: Never negative. A period's counts sum to the estimated_total of ldp__cell_estimates.
      - name: smoothed_share
        data_type: double
        description: smoothed_count over that total.
      - name: input_digest
        data_type: varchar
        description: A hash of the period's estimates and the method's version. The period is computed again when it changes.
