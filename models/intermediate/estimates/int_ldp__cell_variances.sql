-- One row for each protocol, period and cell: its estimate, and its variance as a function of the true count.
{{ geoldp.ldp_cell_variances(
    ref('ldp__daily_tallies'), ref('int_ldp__period_totals'), ref('ldp__protocols'), ref('ldp__cells')
) }}
