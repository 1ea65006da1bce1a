-- One row for each protocol and period that has reports.
{{ geoldp.ldp_period_totals(ref('ldp__daily_tallies'), ref('ldp__protocols')) }}
