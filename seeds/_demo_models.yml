version: 2

models:
  - name: demo_checkins
    description: Synthetic check-ins from an invented city in the open Atlantic.
    columns:
      - &report_date
        name: report_date
        description: The day.
      - name: hour
        description: The time of day, from 0 to 24.
      - name: lat
        description: The latitude.
      - name: lon
        description: The longitude.
      - name: travel_mode
        description: The answer to the survey.

  - name: demo_answers
    description: The true index of each synthetic check-in, under each demo protocol.
    columns:
      - &protocol_id
        name: protocol_id
        description: The demo protocol.
      - *report_date
      - name: cell_index
        description: The true cell.
        data_tests:
          - not_null
      - name: sampling_draw
        description: A uniform number. The phone takes part if it is below the sample rate.

  - name: demo_reports
    description: The randomized reports, as phones would send them.
    columns:
      - *protocol_id
      - *report_date
      - name: fingerprint
        description: The protocol's fingerprint.
      - name: loaded_at
        description: When the reports were drawn.
      - name: value
        description: A one-integer payload.
      - name: bits
        description: A list payload.

  - name: demo_comparison
    description: Each estimate of the demo beside its synthetic truth.
    config:
      meta:
        ldp_publish: true
    columns:
      - *protocol_id
      - name: period_start
        description: The first day of the period.
      - name: cell
        description: The cell.
      - name: true_count
        description: The synthetic check-ins that were really there.
      - name: estimated_count
        description: The unbiased estimate.
      - name: ci_low
        description: The lower end of its 95% interval.
      - name: ci_high
        description: The upper end.
      - name: is_covered
        description: Whether the interval holds the true count.
