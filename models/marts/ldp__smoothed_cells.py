# One row for each map protocol, period and cell: the estimate that borrows from neighbours and history.
from geoldp.smoothing.table import Inputs, smooth_changed_periods


def model(dbt, session):
    history = dbt.config.meta_get("ldp_smoothing_history")
    if str(history).lower() not in ("true", "false"):
        raise ValueError(f'The var ldp_smoothing_history is "{history}". Set it to true or false.')
    inputs = Inputs(
        protocols=dbt.ref("int_ldp__protocols"),
        protocol_parts=dbt.ref("int_ldp__protocol_parts"),
        cells=dbt.ref("int_ldp__cells"),
        cell_estimates=dbt.ref("int_ldp__cell_estimates"),
    )
    stored = str(dbt.this) if dbt.is_incremental else None
    rows = smooth_changed_periods(session, inputs, stored, history=str(history).lower() == "true")
    return rows.to_reader()  # for a table, dbt-duckdb would import pandas
