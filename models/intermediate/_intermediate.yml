version: 2

# A column is described where it first appears, and later models refer to that.
models:
  - name: int_ldp__manifest
    description: What each incremental model holds, as a signature for each key. Emptying it makes them all start afresh.
    columns:
      - name: owner
        description: The protocol or series of the key; empty for a day.
      - name: first_day
        description: The day or period of the key; 1900-01-01 for a protocol.
      - &signature
        name: signature
        description: A hash that changes when what the row is computed from does.
      - name: is_published
        description: Whether `geoldp build` has tested and published the key as it is.
      - name: table_name
        description: The model's table.

  - name: int_ldp__report_days
    description: One row for each protocol id and day that has or had reports.
    columns:
      - &protocol_id
        name: protocol_id
        description: The protocol.
      - &report_date
        name: report_date
        description: The UTC day of the reports; 1900-01-01 for those with none.
      - name: n_live
        description: The loaded reports that have not expired.
      - name: n_ids
        description: Those with a report id.
      - name: n_summed
        description: The reports that were summed elsewhere.
      - name: n_frozen
        description: The reports that an expiry accounted for.
      - name: n_late
        description: The reports that came after the day expired, since the last expiry.
      - name: most_reports
        description: The most live and frozen reports that any run has seen. Fewer now means a deletion.
      - *signature

  - name: int_ldp__repeated_reports
    description: Every copy of each report id that was loaded more than once and has not expired.
    columns:
      - *protocol_id
      - *report_date
      - name: fingerprint
        description: The hash of the mechanism, the privacy parameters and the ordered cells.
      - name: value
        description: A one-integer payload.
      - name: bits
        description: A list payload, in strictly ascending order.
      - name: loaded_at
        description: When the report was loaded.
      - name: load_time
        description: When the report was loaded, in microseconds since 1970.
      - name: load_position
        description: The report's place in its file.
      - name: report_id
        description: A random id that a resend repeats.
      - &reason
        name: reason
        description: Why the reports were rejected; null if they count.

  - name: int_ldp__tallies
    description: All reports, live, frozen or summed elsewhere, by day, protocol id, reason and payload index.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__tallies_has_sound_rows
          arguments:
            key: protocol_id, report_date, reason, payload_index
            rule: least(n_reports, n_votes, n_without_fingerprint) >= 0
    columns:
      - *protocol_id
      - *report_date
      - *reason
      - name: payload_index
        description: The value, or one element of `bits`. Null on the row that counts `bits` reports.
      - &n_reports
        name: n_reports
        description: The reports that the row accounts for.
      - name: n_votes
        description: The reports whose payload holds this index.
      - &n_without_fingerprint
        name: n_without_fingerprint
        description: The counted reports that carry no fingerprint.

  - name: int_ldp__day_totals
    description: The tallies by day, protocol id and reason.
    columns:
      - *protocol_id
      - *report_date
      - *reason
      - *n_reports
      - *n_without_fingerprint
      - *signature

  - name: int_ldp__days
    description: The period of each protocol's days, with their counted reports.
    columns:
      - *protocol_id
      - *report_date
      - &period_start
        name: period_start
        description: The first day of the period.
      - &period_end
        name: period_end
        description: The day after the last day of the period.
      - *n_reports
      - &is_stray
        name: is_stray
        description: Whether it lies far from the protocol's real days, or in the future, with next to no reports.
      - name: batch_days
        description: The days that this date stands for. That is 7 for the Monday of a shuffled week, and otherwise 1.
      - name: first_solid_day
        description: The protocol's first day with too many reports to be the work of wrong clocks.
      - name: last_solid_day
        description: Its last such day.
      - *signature

  - name: int_ldp__periods
    description: One row for each protocol and period that has counted reports.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *n_reports
      - name: max_sent
        description: The most reports that the cap lets one device send in the period. Null without a cap.
      - name: n_asked
        description: The population times the days on which it could report.
      - &max_repeats
        name: max_repeats
        description: The most times that one stored answer can be among the reports.
      - name: max_ticks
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
        description: Whether the population is stated, and the turnout fits it.
      - &has_interval
        name: has_interval
        description: Whether the interval can be trusted.
      - &counted_unit
        name: counted_unit
        description: What one count is, such as check-ins, answers, devices or device-weeks.
      - &interval_note
        name: interval_note
        description: Why the interval is null or conservative. Null when it is neither.
      - name: first_day
        description: The first day with a counted report.
      - name: last_day
        description: The last day with a counted report.
      - name: n_days
        description: The days with a counted report.
      - *is_stray
      - name: is_partial
        description: Whether the period lacks days.
      - name: is_latest
        description: Whether the period holds last_solid_day.
      - *signature

  - name: int_ldp__device_reports
    description: The reports that carry a device id, by device, protocol and day.
    columns:
      - name: device_id
        description: The device, where the app chose to send one.
      - *protocol_id
      - *report_date
      - *n_reports
      - name: spend
        description: The least that these reports can have cost.

  - name: int_ldp__cell_variances
    description: Each cell's estimate and interval, and its variance as a function of the true count.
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
      - &support_count
        name: support_count
        description: The reports that support the cell, summed over a group's cells.
      - &p
        name: p
        description: The probability that a report supports the cell that its device is in.
      - &q
        name: q
        description: The probability that a report supports the cell when its device is elsewhere.
      - *max_repeats
      - &estimated_count
        name: estimated_count
        description: The unbiased estimate. It is never clipped, so it can be negative.
      - &estimated_share
        name: estimated_share
        description: The estimate over the total.
      - &standard_error
        name: standard_error
        description: The root of estimated_variance; null without an interval.
      - &ci_low
        name: ci_low
        description: The lower end of the 95% interval.
      - &ci_high
        name: ci_high
        description: Its upper end.
      - *estimated_total
      - &estimated_variance
        name: estimated_variance
        description: The variance at the estimate, limited to what a count can be.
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
      - *has_interval
      - *counted_unit
      - *interval_note

  - name: int_ldp__group_cells
    description: The cells of each group whose sum is estimated.
    columns:
      - *protocol_id
      - *cell_index
      - &group_kind
        name: group_kind
        description: >
          region, flow (between regions), margin, pair (of margins), map_pair (of two maps), below or above (a cut
          between buckets), other (cells outside the map) or all.
      - &group_part
        name: part_name
        description: The part that the group divides.
      - &group_name
        name: group_name
        description: The region, or the part's value.
      - &group_index
        name: group_index
        description: The index of a margin's value, or of a cut.
      - &second_part
        name: second_part
        description: The second part of a pair or flow.
      - &second_name
        name: second_name
        description: The value or region of that part.
      - &region_set
        name: region_set
        description: The set of a region or flow.
      - &group_is_other
        name: is_other
        description: Whether the group lies outside a map.
      - &is_first
        name: is_first
        description: Whether no earlier part has this region. For an H3 parent, whether no earlier part has hexagons.
      - &outside_share
        name: outside_share
        description: The share of the area of a named region's cells that lies outside its boundary.
      - &missed_share
        name: missed_share
        description: The share of the boundary's area that they do not cover.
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
      - name: is_member
        description: Whether the cell is in the group.

  - name: int_ldp__group_variances
    description: Each group's estimate and interval, and its variance as a function of the true count.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *group_id
      - *n_cells
      - *n_reports
      - *support_count
      - *p
      - *q
      - *max_repeats
      - name: coupled_constant
        description: What couplings add to the variance, before scaling.
      - name: coupled_slope
        description: What they add for each report from the group.
      - *estimated_count
      - *estimated_share
      - *standard_error
      - *ci_low
      - *ci_high
      - *estimated_total
      - *estimated_variance
      - *variance_constant
      - *variance_linear
      - *variance_quadratic
      - *largest_count
      - *lowest_estimate
      - *count_step
      - *can_skew_down
      - *has_interval
      - *counted_unit
      - *interval_note
      - *group_kind
      - *group_part
      - *group_name
      - *group_index
      - *second_part
      - *second_name
      - *region_set
      - *group_is_other
      - *is_first
      - *outside_share
      - *missed_share

  - name: int_ldp__accuracy_checks
    description: The health checks sample_size, other_share and region_mismatch.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - &check_name
        name: check_name
        description: The check.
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
    description: The health checks rejections, fingerprints, stray_days and deleted_reports.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *check_name
      - *status
      - *detail
