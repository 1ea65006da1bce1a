version: 2

# `geoldp build` prints a description when its test fails or warns.
data_tests:
  - name: ldp_every_report_is_accounted_for
    description: On each day, the reports loaded must equal those counted plus those rejected. Build again with --full-refresh.
  - name: ldp_every_cell_has_one_estimate
    description: Each period with reports must have exactly one estimate for each cell of its alphabet.
  - name: ldp_consistent_counts_sum_to_the_total
    description: Consistent counts must not be negative, and must sum to the period's total.
  - name: ldp_health_is_ok
    description: A health check found a problem. ldp__health says what it is and what to do.
  - name: ldp_no_device_overspends
    description: >
      Some devices sent more than their budget or report cap allows, so their privacy promise is broken.
      ldp__device_spend in the warehouse lists them.
