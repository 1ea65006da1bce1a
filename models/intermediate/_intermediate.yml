version: 2

# A column is described where it first appears, and later models refer to that.
models:
  - name: int_ldp__report_days
    description: One row for each day that has reports.
    columns:
      - &tally_day
        name: tally_day
        description: The day of the reports, or 1900-01-01 for those with none.
      - name: n_rows
        description: The reports loaded for the day.
      - name: n_ids
        description: Those with a report id.
      - &day_signature
        name: day_signature
        description: Changes when the day's input does. In incremental models it is set on marker rows only.

  - name: int_ldp__repeated_reports
    description: Every copy of each report id that was loaded more than once. Incremental.
    columns:
      - &protocol_id
        name: protocol_id
        description: The protocol.
      - &report_date
        name: report_date
        description: The UTC day of the reports.
      - &fingerprint
        name: fingerprint
        description: The hash of the mechanism, the privacy parameters and the ordered cells.
      - name: value
        description: A one-integer payload.
      - name: bits
        description: A list payload, in strictly ascending order.
      - name: report_id
        description: A random id that a resend repeats.
      - name: loaded_at
        description: When the report was loaded.
      - name: load_position
        description: The report's place in its file.
      - name: reason
        description: resent_id or conflicting_id; null for the copy loaded first.
      - *day_signature
      - *tally_day

  - name: int_ldp__tallies
    description: All loaded reports, counted by day, protocol, reason and payload index. Incremental.
    columns:
      - *protocol_id
      - name: protocol_fingerprint
        description: The protocol that the reports were checked against; null if it was unknown.
      - name: reason
        description: Why the reports were rejected; null if they count.
      - name: payload_index
        description: The value, or one element of `bits`. Null on the row that counts `bits` reports.
      - name: n_reports
        description: The reports that the row accounts for.
      - name: n_votes
        description: The reports whose payload holds this index.
      - name: n_without_fingerprint
        description: The counted reports that carry no fingerprint.
      - *day_signature
      - *tally_day

  - name: int_ldp__periods
    description: The period of each day that has reports.
    columns:
      - *report_date
      - &period_start
        name: period_start
        description: The first day of the period.
      - &period_end
        name: period_end
        description: The day after the last day of the period.

  - name: int_ldp__device_reports
    description: The reports that carry a device id, by device, protocol and day.
    columns:
      - name: device_id
        description: The device, where the app chose to send one.
      - *protocol_id
      - *report_date
      - &n_reports
        name: n_reports
        description: The reports counted, without the rejected ones.
      - name: spend
        description: The least that these reports can have cost.

  - name: int_ldp__period_totals
    description: One row for each protocol and period that has reports.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *n_reports
      - name: n_asked
        description: The population times the days on which it could report.
      - &max_repeats
        name: max_repeats
        description: The most times that one stored answer can be among the reports.
      - &max_ticks
        name: max_ticks
        description: The most cells in one answer, for a tick-several question.
      - name: pair_inside
        description: The probability of supporting two given cells, from one of them.
      - name: pair_outside
        description: The probability of supporting two given cells, from neither.
      - name: memo_p
        description: p of the stored answer.
      - name: memo_q
        description: q of the stored answer.
      - name: memo_pair_inside
        description: pair_inside of the stored answer.
      - name: memo_pair_outside
        description: pair_outside of the stored answer.
      - &estimated_total
        name: estimated_total
        description: "What the counts are out of: the reports, scaled up where there is sampling."
      - name: scale
        description: How many each report stands for.
      - name: is_population_known
        description: Whether the protocol states a population.
      - &has_interval
        name: has_interval
        description: Whether the interval can be trusted.
      - &counted_unit
        name: counted_unit
        description: What one count is, such as check-ins, answers, devices or device-weeks.
      - &interval_note
        name: interval_note
        description: Why the interval is null or conservative. Null when it is neither.

  - name: int_ldp__cell_variances
    description: Each cell's estimate, and its variance as a function of the true count.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - &cell_index
        name: cell_index
        description: The cell's place in the alphabet, from 0.
      - name: cell
        description: An H3 id, a label, a bucket or `other`. A product's parts are joined by ` | `.
      - *n_reports
      - name: support_count
        description: The reports that support the cell.
      - &p
        name: p
        description: The probability that a report supports the cell that its device is in.
      - &q
        name: q
        description: The probability that a report supports the cell when its device is elsewhere.
      - *estimated_total
      - *max_repeats
      - *has_interval
      - *counted_unit
      - *interval_note
      - &estimated_count
        name: estimated_count
        description: The unbiased estimate. It is never clipped, so it can be negative.
      - &variance_constant
        name: variance_constant
        description: The variance when the true count is 0.
      - &variance_linear
        name: variance_linear
        description: What the variance gains for each true count.
      - &variance_quadratic
        name: variance_quadratic
        description: What it gains for the true count squared; not 0 only with a known population.
      - &largest_count
        name: largest_count
        description: The most that the true count can be.
      - &lowest_estimate
        name: lowest_estimate
        description: The estimate if no report gave any support.
      - &count_step
        name: count_step
        description: How far one device can move the estimate by supporting a cell.
      - &can_skew_down
        name: can_skew_down
        description: Whether a small sample can leave the estimate far below the truth.

  - name: int_ldp__group_cells
    description: The cells of each group whose sum is estimated.
    columns:
      - *protocol_id
      - *cell_index
      - &group_kind
        name: group_kind
        description: region, margin, pair (of margins), other (cells outside the map) or all.
      - &group_set
        name: group_set
        description: The region set, or the part.
      - &group_name
        name: group_name
        description: The region, or the part's value.
      - &group_index
        name: group_index
        description: The index of a margin's value.
      - &second_set
        name: second_set
        description: The second part of a pair.
      - &second_name
        name: second_name
        description: The value of that part.
      - &group_id
        name: group_id
        description: The group, numbered within its protocol.
      - &n_cells
        name: n_cells
        description: How many of the alphabet's cells are summed.

  - name: int_ldp__group_couplings
    description: Cells in which a device raises the covariance of pairs of a group's other cells.
    columns:
      - *protocol_id
      - *group_id
      - *cell_index
      - name: n_pairs
        description: How many ordered pairs.

  - name: int_ldp__group_variances
    description: Each group's estimate, and its variance as a function of the true count.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *group_id
      - *n_cells
      - *n_reports
      - *p
      - *q
      - *estimated_total
      - *has_interval
      - *counted_unit
      - *interval_note
      - name: coupled_constant
        description: What couplings add to the variance, before scaling.
      - name: coupled_slope
        description: What they add for each report from the group.
      - *estimated_count
      - *variance_constant
      - *variance_linear
      - *variance_quadratic
      - *largest_count
      - *lowest_estimate
      - *count_step
      - *can_skew_down
      - *group_kind
      - *group_set
      - *group_name
      - *group_index
      - *second_set
      - *second_name

  - name: int_ldp__accuracy_checks
    description: The health checks sample_size, signal and other_share.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - &check_name
        name: check_name
        description: sample_size, signal, other_share, epsilon_drift, participation, rejections or fingerprints.
      - &status
        name: status
        description: ok, warn or fail.
      - &detail
        name: detail
        description: What was found, and what to do about it.

  - name: int_ldp__client_checks
    description: The health checks epsilon_drift and participation.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *check_name
      - *status
      - *detail

  - name: int_ldp__intake_checks
    description: The health checks rejections and fingerprints.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *check_name
      - *status
      - *detail
