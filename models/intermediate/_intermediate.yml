version: 2

# A column is described where it first appears, and later models refer to that.
models:
  - name: int_ldp__report_days
    description: One row for each protocol id and day that has reports.
    columns:
      - &protocol_id
        name: protocol_id
        description: The protocol's id.
      - &report_date
        name: report_date
        description: The day of the reports; 1900-01-01 for those with none.
      - name: n_live
        description: The loaded reports that have not expired and are not from the future.
      - name: n_future
        description: Those that are from the future.
      - name: n_summed
        description: The reports that were summed elsewhere.
      - name: n_frozen
        description: The reports that an expiry accounted for.
      - name: n_late
        description: The reports that came after the day expired, since the last expiry.
      - name: n_ids
        description: The live reports with a report id.
      - &last_load
        name: last_load
        description: The latest load_order among the live reports.
      - &checksum
        name: checksum
        description: The sum of the live reports' row_signature.
      - &protocol_fingerprint
        name: protocol_fingerprint
        description: The fingerprint that the seeds gave the protocol when the reports were counted.
      - &signature
        name: signature
        description: A hash of what the row is computed from. The row is computed again when that changes.

  - name: int_ldp__id_copies
    description: Every copy of each report id that was loaded more than once and has not expired.
    columns:
      - name: tally_date
        description: report_date, or 1900-01-01 if that is not usable.
      - *signature
      - *protocol_id
      - *report_date
      - &fingerprint
        name: fingerprint
        description: The fingerprint that the report carries.
      - &value
        name: value
        description: A one-integer payload.
      - &bits
        name: bits
        description: A list payload, in strictly ascending order.
      - &load_order
        name: load_order
        description: The column loaded_at as a number that grows with it.
      - name: load_time
        description: When the report was loaded, in microseconds since 1970.
      - name: load_position
        description: What orders copies that were loaded together.
      - name: is_future
        description: False, since reports from the future take no part.
      - name: report_id
        description: A random id that a resend repeats. Null on the row of a day with no copies.

  - name: int_ldp__repeated_reports
    description: The reports that are rejected because an earlier one has their id.
    columns:
      - *protocol_id
      - *report_date
      - *fingerprint
      - *value
      - *bits
      - *load_order
      - &reason
        name: reason
        description: Why the reports were rejected; null if they count.

  - name: int_ldp__report_tallies
    description: The tallies of the reports that have not expired. They outlast a deletion of those reports, and --full-refresh.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__report_tallies_has_sound_rows
          arguments:
            key: protocol_id, report_date, reason, payload_index
            numbered_by: payload_index
            rule: n_reports is null or least(n_reports, n_votes, n_without_fingerprint) >= 0
    columns:
      - *protocol_id
      - *report_date
      - *reason
      - &payload_index
        name: payload_index
        description: The value, or one element of `bits`. Null on the row that counts `bits` reports.
      - &n_reports
        name: n_reports
        description: The reports that the row accounts for.
      - &n_votes
        name: n_votes
        description: The reports whose payload holds this index.
      - &n_without_fingerprint
        name: n_without_fingerprint
        description: The counted reports that carry no fingerprint.
      - *protocol_fingerprint
      - name: n_loaded
        description: How many reports the protocol's day had when it was counted.
      - *last_load
      - *checksum
      - name: has_deletions
        description: Whether some of those have since been deleted, so that the tallies are kept as they were.
      - *signature
      - name: version
        description: How often the day has been counted.

  - name: int_ldp__tallies
    description: All reports, live, frozen or summed elsewhere, by day, protocol id, reason and payload index.
    columns:
      - *protocol_id
      - *report_date
      - *reason
      - *payload_index
      - *n_reports
      - *n_votes
      - *n_without_fingerprint

  - name: int_ldp__day_totals
    description: The tallies by day, protocol id and reason.
    columns:
      - *protocol_id
      - *report_date
      - *reason
      - *n_reports
      - *n_without_fingerprint
      - &tally_hash
        name: tally_hash
        description: A hash of the counted tallies.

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
      - name: batch_days
        description: The days that this date stands for. That is 7 for the first day of a shuffled week, and otherwise 1.
      - *n_reports
      - &is_stray
        name: is_stray
        description: Whether it has next to no reports, and lies in the future or far from the days with normal traffic.
      - name: first_normal_day
        description: The protocol's first day with too many reports to be the work of wrong clocks.
      - name: last_normal_day
        description: The protocol's last day with normal traffic.
      - *tally_hash

  - name: int_ldp__periods
    description: One row for each protocol and period that has counted reports.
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
      - name: max_ticks
        description: The most labels in one answer, for a question that lets people choose several.
      - name: max_sent
        description: The most reports that the cap and the budget let one device send in the period. Null without either.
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
        description: Whether the period holds last_normal_day.
      - *tally_hash

  - name: int_ldp__device_reports
    description: The reports that carry a device id, by device, protocol and day.
    columns:
      - name: device_id
        description: The device, where the app chose to send one.
      - *protocol_id
      - *report_date
      - *n_reports
      - name: spend
        description: The smallest epsilon that these reports can have cost.

  - name: int_ldp__cell_estimates
    description: Each cell's support, its debiased estimate and interval, and its variance as a function of the true count.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__cell_estimates_has_sound_rows
          arguments:
            key: protocol_id, period_start, cell_index
            numbered_by: cell_index
            rule: support_count between 0 and n_reports
            finite: [estimated_count, variance_constant, variance_linear, variance_quadratic]
            interval_of: estimated_count
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - &cell_index
        name: cell_index
        description: The cell's place in the alphabet, from 0.
      - &cell
        name: cell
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
        description: The estimate as a share.
      - &standard_error
        name: standard_error
        description: The standard error; null without an interval.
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
      - *signature

  - name: int_ldp__group_cells
    description: The cells of each group whose sum is estimated.
    columns:
      - *protocol_id
      - *cell_index
      - &group_id
        name: group_id
        description: The group, numbered within its protocol.
      - &group_kind
        name: group_kind
        description: >
          region, flow (between regions), margin, pair (of margins), map_pair (of two maps), below or above (a cut
          between buckets), other (cells outside the map) or all.
      - &part_name
        name: part_name
        description: The part of the protocol that is divided.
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
      - &is_other
        name: is_other
        description: Whether it lies outside a map.
      - &is_first
        name: is_first
        description: Whether no earlier part has this region. For an H3 parent, whether no earlier part has hexagons.
      - &outside_share
        name: outside_share
        description: The share of the area of a named region's cells that lies outside its boundary.
      - &missed_share
        name: missed_share
        description: The share of the boundary's area that they do not cover.
      - &n_cells
        name: n_cells
        description: How many of the alphabet's cells are summed.
      - name: sum_role
        description: >
          counted for the sum that is the estimate. A region from a boundary, or a flow between such, also has the sums
          inside and touching, which bound it. It is unmeasured, in place of counted, if the seed lacks the fits.
      - name: estimate_id
        description: The group_id of the estimate that this sum belongs to.

  - name: int_ldp__collinear_pairs
    description: Under pgr, the cells in which a device raises the covariance of pairs of a group's other cells.
    columns:
      - *protocol_id
      - *group_id
      - *cell_index
      - name: n_pairs
        description: How many ordered pairs.
      - name: is_member
        description: Whether the cell is in the group.
      - *signature

  - name: int_ldp__group_estimates
    description: Each group's estimate, interval and release, and its variance as a function of the true count.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__group_estimates_has_sound_rows
          arguments:
            key: protocol_id, period_start, group_id
            rule: not is_released or released_low <= ci_low + 1e-6 and released_high between ci_high - 1e-6 and 1e300
            finite: [estimated_count, variance_constant, variance_linear, variance_quadratic]
            interval_of: estimated_count
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *group_id
      - *group_kind
      - *part_name
      - *group_name
      - *group_index
      - *second_part
      - *second_name
      - *region_set
      - *is_other
      - *is_first
      - *outside_share
      - *missed_share
      - name: n_parts
        description: The number of alphabets in the protocol.
      - *n_cells
      - *n_reports
      - *support_count
      - *p
      - *q
      - *max_repeats
      - name: collinear_constant
        description: What collinear pairs add to the variance, before scaling.
      - name: collinear_slope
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
      - &is_released
        name: is_released
        description: Whether the estimate passes false-discovery control and the floor.
      - &released_low
        name: released_low
        description: The lower end of the interval that allows for the release. Null unless released.
      - &released_high
        name: released_high
        description: Its upper end.
      - &rank_low
        name: rank_low
        description: The best rank that the intervals allow; 1 is the busiest.
      - &rank_high
        name: rank_high
        description: The worst rank that the intervals allow.
      - *signature

  - name: int_ldp__series_estimates
    description: The estimates of each series that has several protocols.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__series_estimates_has_sound_rows
          arguments:
            key: series, period_start, cell, alphabet_id
            finite: [estimated_count]
            interval_of: estimated_count
    columns:
      - name: series
        description: The name shared by protocols whose estimates may be added.
      - *period_start
      - *period_end
      - *cell
      - name: alphabet_id
        description: Set only for `other`, which has a row for each distinct alphabet.
      - name: n_protocols
        description: The protocols whose alphabet holds the cell.
      - *n_reports
      - *estimated_count
      - *estimated_share
      - *standard_error
      - *ci_low
      - *ci_high
      - *counted_unit
      - *interval_note
      - *signature

  - name: int_ldp__conditional_shares
    description: Of the answers with a given value in one part, the share with each value of another.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__conditional_shares_has_sound_rows
          arguments:
            key: protocol_id, period_start, given_part, given_cell, part_name, cell
            interval_of: estimated_share
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - name: given_part
        description: The part that is held fixed.
      - name: given_cell
        description: The value at which the given part is held.
      - *part_name
      - *cell
      - *n_reports
      - *estimated_share
      - *standard_error
      - *ci_low
      - *ci_high
      - *interval_note
      - *signature

  - name: int_ldp__cell_releases
    description: Which cells can be told from empty ones, their ranks, and the consistent map.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__cell_releases_has_sound_rows
          arguments:
            key: protocol_id, period_start, cell_index
            numbered_by: cell_index
            rule: >
              p_value between 0 and 1
              and (not is_released or released_low <= released_count and released_high between released_count and 1e300)
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *cell_index
      - *cell
      - *is_released
      - name: released_count
        description: The estimate; null when suppressed.
      - name: consistent_count
        description: The nearest map that is not negative and sums to the total.
      - name: suppression_reason
        description: not_significant, below_floor or no_interval; null when released.
      - &p_value
        name: p_value
        description: The p-value of the model's test.
      - *counted_unit
      - *rank_low
      - *rank_high
      - *released_low
      - *released_high
      - *is_other
      - *signature

  - name: int_ldp__changes
    description: The change in the share of each cell and region since the period just before.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__changes_has_sound_rows
          arguments:
            key: protocol_id, period_start, cell_index, part_name, region_set, region
            numbered_by: cell_index
            rule: p_value between 0 and 1
            finite: [share_change, standard_error]
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - name: previous_period_start
        description: The first day of the period before.
      - *cell_index
      - *cell
      - *part_name
      - *region_set
      - &region
        name: region
        description: The region, on a row that is not a cell's.
      - name: previous_share
        description: The estimated share in the period before.
      - *estimated_share
      - name: share_change
        description: This period's share minus that of the period before.
      - *standard_error
      - *p_value
      - &is_significant
        name: is_significant
        description: Whether it passes false-discovery control.
      - name: detectable_change
        description: The true change in share that would be flagged about half the time.
      - name: change_note
        description: Why the change is not tested.
      - *signature

  - name: int_ldp__trends
    description: The slope of the share of each cell and region over the last whole periods.
    data_tests:
      - geoldp.ldp_sound_rows:
          name: int_ldp__trends_has_sound_rows
          arguments:
            key: protocol_id, cell_index, part_name, region_set, region
            rule: p_value between 0 and 1
            finite: [share_change_per_period, standard_error]
    columns:
      - *protocol_id
      - *cell_index
      - *cell
      - *part_name
      - *region_set
      - *region
      - name: first_period_start
        description: The first day of the first period that the line is fitted to.
      - name: last_period_start
        description: The first day of the last period that the line is fitted to.
      - name: n_periods
        description: How many periods there are.
      - name: mean_share
        description: The mean of the estimated shares in those periods.
      - name: share_change_per_period
        description: The slope of the fitted line, in shares per period.
      - *standard_error
      - *p_value
      - *is_significant

  - name: int_ldp__accuracy_checks
    description: The health checks sample_size and other_share.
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
    description: The health checks rejections, fingerprints and stray_days.
    columns:
      - *protocol_id
      - *period_start
      - *period_end
      - *check_name
      - *status
      - *detail
