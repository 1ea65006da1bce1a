-- One row for each loaded report, valid or not.
{{ geoldp.ldp_typed_reports(geoldp.ldp_input('ldp_reports')) }}
