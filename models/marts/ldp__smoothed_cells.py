# One row for each map protocol, period and cell: the estimate that borrows from neighbouring cells.
from geoldp.smoothing.table import smooth_changed_periods


def model(dbt, session):
    return smooth_changed_periods(
        session,
        variances=dbt.ref("int_ldp__cell_variances"),
        parts=dbt.ref("ldp__protocol_parts"),
        cells=dbt.ref("ldp__cells"),
        stored=str(dbt.this) if dbt.is_incremental else None,
    )
