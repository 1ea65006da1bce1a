version: 2

sources:
  - name: geoldp
    schema: "{{ target.schema }}"
    tables:
      - name: ldp_reports
        description: The raw reports that `geoldp load` appends to. Unused when the var ldp_reports is set.

# A column is described where it first appears, and later models refer to that.
models:
  - name: stg_ldp__reports
    description: The loaded reports, or the relation in the var ldp_reports.
    columns:
      - &protocol_id
        name: protocol_id
        description: The protocol.
      - name: report_date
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
      - name: device_id
        description: The device, where the app chose to send one.
      - name: loaded_at
        description: When the report was loaded.
      - name: load_position
        description: The report's place in its file.
