version: 2

sources:
  - name: geoldp
    schema: "{{ target.schema }}"
    tables:
      - name: ldp_reports
        description: The raw reports that `geoldp load` appends to. Unused when the var ldp_reports is set.

# A column is described where it first appears, and later models refer to that.
models:
  - name: stg_ldp__alphabets
    description: The alphabets seed, or the relation in the var ldp_alphabets.
    columns:
      - &alphabet_id
        name: alphabet_id
        description: The alphabet. A product's ids are joined by `*`.
      - name: cell_index
        description: The cell's place in the alphabet, from 0.
      - &cell
        name: cell
        description: An H3 id, a label, a bucket or `other`. A product's parts are joined by ` | `.

  - name: stg_ldp__protocols
    description: The protocols seed, or the relation in the var ldp_protocols, as text.
    columns:
      - &protocol_id
        name: protocol_id
        description: The protocol.
      - *alphabet_id
      - name: mechanism
        description: grr, oue, subset, pgr or two_coin.
      - name: epsilon
        description: The privacy cost of one report.
      - name: subset_size
        description: How many cells a subset report holds.
      - name: prime
        description: The modulus of pgr.
      - name: dimension
        description: The digits in a point of pgr.
      - name: truth_probability
        description: "The first coin of two_coin: how often a bit is told truthfully."
      - name: yes_probability
        description: "The second coin of two_coin: how often a random bit is set."
      - name: yes_index
        description: The cell that means yes, for a single-bit question.
      - name: max_ticks
        description: The most cells in one answer, for a tick-several question.
      - name: sample_rate
        description: The probability that a device takes part. Null without sampling.
      - name: memo_epsilon
        description: The privacy cost of one stored answer. Null without memoization.
      - name: budget
        description: The most that a device spends in any window of budget_days.
      - name: budget_days
        description: The length of the budget's window.
      - name: max_reports
        description: The most reports from a device in one report_period.
      - name: report_period
        description: "The report cap's calendar period: day, week or month."
      - name: series
        description: The name shared by protocols whose estimates may be added.
      - name: floor
        description: The least estimate that is released.
      - name: target_se
        description: The standard error wanted on a rare cell's share.
      - name: false_discovery_rate
        description: The share of released cells, or of flagged changes, that may be false.
      - name: population
        description: The devices asked each day.
      - name: retired_on
        description: The first day on which its reports are rejected. Null while it is in use.
      - &fingerprint
        name: fingerprint
        description: The hash of the mechanism, the privacy parameters and the ordered cells.

  - name: stg_ldp__regions
    description: The relation in the var ldp_regions.
    columns:
      - name: region_set
        description: The set of regions; `h3_res_7` and the like for H3 parents.
      - name: region
        description: The region's name, or the parent's H3 id.
      - *alphabet_id
      - *cell

  - name: stg_ldp__reports
    description: The loaded reports, or the relation in the var ldp_reports.
    columns:
      - *protocol_id
      - name: report_date
        description: The UTC day of the reports.
      - *fingerprint
      - name: value
        description: A one-integer payload.
      - name: bits
        description: A list payload, in strictly ascending order.
      - name: report_id
        description: A random id that a resend repeats.
      - name: device_id
        description: The device, where the app chose to send one.
      - name: loaded_at
        description: When the report was loaded.
      - name: load_position
        description: The report's place in its file.
