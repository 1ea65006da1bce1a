version: 2

# A column is described where it first appears, and later models refer to that.
models:
  - name: ldp__daily_tallies
    description: The counted reports by protocol, day and payload index. Every estimate follows from these.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__daily_tallies_has_sound_rows
          arguments:
            key: protocol_id, report_date, payload_index
    columns:
      - &protocol_id
        name: protocol_id
        data_type: string
        description: The protocol.
      - &report_date
        name: report_date
        data_type: date
        description: The UTC day of the reports.
      - &period_start
        name: period_start
        data_type: date
        description: The first day of the period.
      - &period_end
        name: period_end
        data_type: date
        description: The day after the last day of the period.
      - name: payload_index
        data_type: bigint
        description: The value, or one element of `bits`. Null on the row that counts `bits` reports.
      - &n_reports
        name: n_reports
        data_type: bigint
        description: The reports counted, without the rejected ones.
      - name: n_votes
        data_type: bigint
        description: The reports whose payload holds this index.
      - name: n_without_fingerprint
        data_type: bigint
        description: The counted reports that carry no fingerprint.

  - name: ldp__periods
    description: The days that each period really has, and which is the latest. Read this before comparing periods.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__periods_has_sound_rows
          arguments:
            key: protocol_id, period_start
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - name: first_day
        data_type: date
        description: The first day with a counted report. Stray days count only in a period that has no other.
      - name: last_day
        data_type: date
        description: The last such day.
      - name: n_days
        data_type: bigint
        description: The days with a counted report.
      - *n_reports
      - name: is_partial
        data_type: boolean
        description: Whether the period is still running, reaches past the protocol's real days, or lacks many of its usual ones.
      - name: is_latest
        data_type: boolean
        description: Whether this is the protocol's latest real period. A few reports with a later date do not move it.
      - name: is_stray
        data_type: boolean
        description: Whether the period has only a few reports, far from the protocol's real days or in the future.

  - name: ldp__rejections
    description: >
      The reports that were left out, by protocol id, day and reason. With the counted ones they make up all
      that were loaded.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__rejections_has_sound_rows
          arguments:
            key: protocol_id, report_date, reason
    columns:
      - name: protocol_id
        data_type: string
        description: The protocol that the reports name, known or not.
      - name: report_date
        data_type: date
        description: The UTC day of the reports; null if they have none.
      - name: reason
        data_type: string
        description: >
          no_date, unknown_protocol, wrong_fingerprint, malformed_payload, index_out_of_range, bad_envelope,
          resent_id, conflicting_id, expired_day, retired_protocol or summed_elsewhere.
      - name: n_reports
        data_type: bigint
        description: The reports rejected.

  - name: ldp__cell_estimates
    description: >
      The unbiased estimate and its 95% interval, for every cell of every protocol and period that has
      reports.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__cell_estimates_has_sound_rows
          arguments:
            key: protocol_id, period_start, cell_index
            has_interval: true
            rule: support_count between 0 and n_reports
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - &cell_index
        name: cell_index
        data_type: bigint
        description: The cell's place in the alphabet, from 0.
      - &cell
        name: cell
        data_type: string
        description: An H3 id, a label, a bucket or `other`. A product's parts are joined by ` | `.
      - *n_reports
      - name: support_count
        data_type: bigint
        description: The reports that support the cell.
      - &estimated_count
        name: estimated_count
        data_type: double
        description: The unbiased estimate. It is never clipped, so it can be negative.
      - &estimated_share
        name: estimated_share
        data_type: double
        description: The estimate as a share of the estimated total.
      - &standard_error
        name: standard_error
        data_type: double
        description: The standard error of the estimate, in counts.
      - &ci_low
        name: ci_low
        data_type: double
        description: The lower end of the 95% interval, in counts. Null if it cannot be trusted.
      - &ci_high
        name: ci_high
        data_type: double
        description: The upper end of the 95% interval, in counts. Null if it cannot be trusted.
      - name: estimated_total
        data_type: double
        description: "What the counts are out of: the reports, scaled up where there is sampling."
      - &counted_unit
        name: counted_unit
        data_type: string
        description: What one count is, such as check-ins, answers, devices or device-weeks.
      - &interval_note
        name: interval_note
        data_type: string
        description: Why the interval is null or conservative. Null when it is neither.

  - name: ldp__released_cells
    description: >
      Which cells can be told from empty ones. A suppressed cell is unknown, not zero. Suppression serves
      accuracy, not privacy.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__released_cells_has_sound_rows
          arguments:
            key: protocol_id, period_start, cell_index
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *cell_index
      - *cell
      - name: is_released
        data_type: boolean
        description: Whether the cell passes false-discovery control and the floor.
      - name: released_count
        data_type: double
        description: The estimate; null when suppressed.
      - name: consistent_count
        data_type: double
        description: The nearest map that is not negative and sums to the total. Ticks are only limited to the total.
      - name: suppression_reason
        data_type: string
        description: not_significant, below_floor or no_interval; null when released.
      - name: p_value
        data_type: double
        description: The chance of this much support if the cell were empty.
      - *counted_unit

  - name: ldp__region_estimates
    description: >
      Sums of cells, for named regions and H3 parents. A region counts only its cells that are in the
      alphabet.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__region_estimates_has_sound_rows
          arguments:
            key: protocol_id, period_start, region_set, region
            has_interval: true
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - name: region_set
        data_type: string
        description: The set of regions; `h3_res_7` and the like for H3 parents.
      - name: region
        data_type: string
        description: The region's name, or the parent's H3 id.
      - name: n_cells
        data_type: bigint
        description: How many of the alphabet's cells are summed.
      - *n_reports
      - *estimated_count
      - *estimated_share
      - *standard_error
      - *ci_low
      - *ci_high
      - *counted_unit
      - *interval_note

  - name: ldp__combined_estimates
    description: >
      One estimate for each cell over all protocols of a series, among the reports that could see that cell.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__combined_estimates_has_sound_rows
          arguments:
            key: series, period_start, cell, alphabet_id
            has_interval: true
    columns:
      - &series
        name: series
        data_type: string
        description: The name shared by protocols whose estimates may be added.
      - *period_start
      - *period_end
      - *cell
      - name: alphabet_id
        data_type: string
        description: Set only for `other`, which has a row for each distinct alphabet.
      - name: n_protocols
        data_type: bigint
        description: The protocols whose alphabet holds the cell.
      - name: n_reports
        data_type: bigint
        description: "Their reports: those that could see the cell."
      - *estimated_count
      - *estimated_share
      - *standard_error
      - *ci_low
      - *ci_high
      - *counted_unit
      - *interval_note

  - name: ldp__cell_changes
    description: >
      The change in each cell's share of the population since the period just before, if that had reports.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__cell_changes_has_sound_rows
          arguments:
            key: protocol_id, period_start, cell_index
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - name: previous_period_start
        data_type: date
        description: The first day of the period before.
      - *cell_index
      - *cell
      - name: previous_share
        data_type: double
        description: The estimated share then.
      - *estimated_share
      - name: share_change
        data_type: double
        description: The share now, less the share then.
      - name: standard_error
        data_type: double
        description: The standard error of the change, in shares.
      - name: p_value
        data_type: double
        description: The chance of so large a change if the share were the same.
      - name: is_significant
        data_type: boolean
        description: Whether the change passes false-discovery control.
      - name: detectable_change
        data_type: double
        description: The smallest change in share that could have been flagged.

  - name: ldp__joint_estimates
    description: The cell estimates of protocols over several alphabets, with each part in its own column.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__joint_estimates_has_sound_rows
          arguments:
            key: protocol_id, period_start, cell_index
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *cell_index
      - &part_1_name
        name: part_1_name
        data_type: string
        description: The name of the first part.
      - &part_1_value
        name: part_1_value
        data_type: string
        description: The value of the first part.
      - &part_2_name
        name: part_2_name
        data_type: string
        description: The name of the second part.
      - &part_2_value
        name: part_2_value
        data_type: string
        description: The value of the second part.
      - &part_3_name
        name: part_3_name
        data_type: string
        description: The name of the third part.
      - &part_3_value
        name: part_3_value
        data_type: string
        description: The value of the third part.
      - &part_4_name
        name: part_4_name
        data_type: string
        description: The name of the fourth part.
      - &part_4_value
        name: part_4_value
        data_type: string
        description: The value of the fourth part.
      - *n_reports
      - *estimated_count
      - *estimated_share
      - *standard_error
      - *ci_low
      - *ci_high
      - *counted_unit
      - *interval_note

  - name: ldp__margins
    description: For protocols over several alphabets, each value of each part, summed over the other parts.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__margins_has_sound_rows
          arguments:
            key: protocol_id, period_start, part_name, cell
            has_interval: true
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - &part_name
        name: part_name
        data_type: string
        description: "The part: its alphabet's id, with `_2` for a second use."
      - name: part_index
        data_type: bigint
        description: The value's index in the part's alphabet.
      - name: cell
        data_type: string
        description: The value.
      - *n_reports
      - *estimated_count
      - *estimated_share
      - *standard_error
      - *ci_low
      - *ci_high
      - name: is_released
        data_type: boolean
        description: Whether the value passes false-discovery control within its part, and the floor.
      - *counted_unit
      - *interval_note

  - name: ldp__conditional_shares
    description: >
      For protocols over several alphabets: of the answers with a given value in one part, the share with each
      value of another.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__conditional_shares_has_sound_rows
          arguments:
            key: protocol_id, period_start, given_part, given_cell, part_name, cell
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - name: given_part
        data_type: string
        description: The part that is held fixed.
      - name: given_cell
        data_type: string
        description: Its value.
      - *part_name
      - name: cell
        data_type: string
        description: The value whose share is estimated.
      - *n_reports
      - name: estimated_share
        data_type: double
        description: The ratio of the two estimates, not clipped. Null if the given value is too rare.
      - name: standard_error
        data_type: double
        description: Its standard error, in shares.
      - name: ci_low
        data_type: double
        description: The lower end of its 95% interval, in shares.
      - name: ci_high
        data_type: double
        description: The upper end of that interval.
      - *interval_note

  - name: ldp__health
    description: >
      Checks of each protocol and period, each saying what to do. Undated reports have a null period.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__health_has_sound_rows
          arguments:
            key: protocol_id, period_start, check_name
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - name: check_name
        data_type: string
        description: The check, such as sample_size, signal, epsilon_drift, rejections or stray_days.
      - name: status
        data_type: string
        description: ok, warn or fail.
      - name: detail
        data_type: string
        description: What was found, and what to do about it.

  - name: ldp__privacy
    description: What each protocol promises a device, in numbers and in words.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__privacy_has_sound_rows
          arguments:
            key: protocol_id
    columns:
      - *protocol_id
      - name: protected_unit
        data_type: string
        description: What one report hides.
      - &epsilon
        name: epsilon
        data_type: double
        description: The local privacy cost of one report.
      - &memo_epsilon
        name: memo_epsilon
        data_type: double
        description: The privacy cost of one stored answer. Null without memoization.
      - name: worst_week
        data_type: double
        description: The most epsilon in any 7 UTC days. Null means unbounded.
      - name: worst_week_given_returns
        data_type: double
        description: "Under memoization: the most for cells first reported in any 7 days, for a given pattern of returns."
      - name: worst_month
        data_type: double
        description: The most epsilon in any 31 UTC days. Null means unbounded.
      - name: worst_month_given_returns
        data_type: double
        description: "Under memoization: the most for cells first reported in any 31 days, for a given pattern of returns."
      - name: worst_year
        data_type: double
        description: The most epsilon in any 366 UTC days. Null means unbounded.
      - name: worst_year_given_returns
        data_type: double
        description: "Under memoization: the most for cells first reported in any 366 days, for a given pattern of returns."
      - name: amplified_epsilon
        data_type: double
        description: The typical epsilon after sampling, if the server cannot see who took part. Not a bound.
      - &crowd_size
        name: crowd_size
        data_type: bigint
        description: The fewest reports in a shuffled batch. Null for a local protocol, as are the other crowd columns.
      - name: crowd_epsilon
        data_type: double
        description: >
          The epsilon of a batch that has its crowd. If there are batches and none has it, this and the next five
          columns are null.
      - name: crowd_delta
        data_type: double
        description: The delta of the crowd epsilon, and of each of its totals.
      - name: crowd_worst_week
        data_type: double
        description: The crowd epsilon of all batches in any 7 UTC days.
      - name: crowd_worst_month
        data_type: double
        description: The crowd epsilon of all batches in any 31 UTC days.
      - name: crowd_worst_year
        data_type: double
        description: The crowd epsilon of all batches in any 366 UTC days.
      - name: crowd_rests_on
        data_type: string
        description: What the crowd epsilon assumes. Show it wherever that epsilon is shown.
      - name: n_short_batches
        data_type: bigint
        description: The batches whose counted reports fall below the crowd. No crowd figure holds for them.
      - name: server_stores
        data_type: string
        description: What the warehouse keeps of a report.
      - name: statement
        data_type: string
        description: All of this in plain words.

  - name: ldp__batches
    description: Each batch of a shuffled protocol, and whether its counted reports make up the crowd.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__batches_has_sound_rows
          arguments:
            key: protocol_id, batch_start
    columns:
      - *protocol_id
      - name: batch_start
        data_type: date
        description: The first day of the batch, which all its reports carry.
      - name: batch_end
        data_type: date
        description: The day after its last.
      - *period_start
      - name: n_reports
        data_type: bigint
        description: Its counted reports.
      - *crowd_size
      - name: has_crowd
        data_type: boolean
        description: Whether they are at least the crowd.
      - name: crowd_epsilon
        data_type: double
        description: The epsilon of this batch, at the protocol's crowd_delta. Null without the crowd.

  - name: ldp__device_spend
    description: >
      An audit of the reports that carry a device id, by device, protocol and day. It is never published.
    config:
      meta:
        ldp_publish: false
    data_tests:
      - geoldp.ldp_sound_rows:
          name: ldp__device_spend_has_sound_rows
          arguments:
            key: device_id, protocol_id, report_date
    columns:
      - name: device_id
        data_type: string
        description: The device, where the app chose to send one.
      - *protocol_id
      - *report_date
      - name: n_reports
        data_type: bigint
        description: The reports sent, counting a resent one once.
      - name: spend
        data_type: double
        description: The least that these reports can have cost.
      - name: spend_in_window
        data_type: double
        description: The device's spend on all protocols in the budget window that ends on this day.
      - &budget
        name: budget
        data_type: double
        description: The most that a device spends in any window of budget_days.
      - name: is_over_budget
        data_type: boolean
        description: Whether that is more than the budget.
      - name: is_over_cap
        data_type: boolean
        description: Whether the device sent more reports than the cap allows.

  - name: ldp__functions
    description: The SQL functions stored in the published file. DuckDB only.
    columns:
      - name: signature
        data_type: string
        description: The name and parameters.
      - name: description
        data_type: string
        description: What it gives.
      - name: definition
        data_type: string
        description: The statement that creates it.
