-- One row for each group and cell in which a device raises the covariance of pairs of the group's cells.
{{ geoldp.ldp_group_couplings(ref('int_ldp__group_cells'), ref('ldp__protocols')) }}
