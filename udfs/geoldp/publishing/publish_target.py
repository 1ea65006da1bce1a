"""`geoldp publish`: copies what dbt built on any engine to a scratch DuckDB project, and publishes that."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from dbt.contracts.graph.nodes import ModelNode

from geoldp.building.dbt import BuildFailed, Status, connected, run_dbt
from geoldp.building.period import read_period
from geoldp.device.errors import InvalidInput
from geoldp.files.engine import Connection, connect, identifier
from geoldp.project import Project
from geoldp.project.profile import has_local_warehouse
from geoldp.project.warehouse import storage_failures
from geoldp.publishing.publish import Table, publish, published_tables

_ROWS_A_FETCH = 100_000
_WHOLE_PERIODS = {
    "day": "period_end = period_start + 1",
    "week": "period_end = period_start + 7 and isodow(period_start) = 1",
    "month": "period_end = period_start + interval 1 month and day(period_start) = 1",
    "all": "count(*) over (partition by protocol_id) = 1",
}


def publish_target(project: Project, target: str | None = None, status: Status = lambda doing: None) -> None:
    """It writes nothing to the engine. A failure leaves the published file as it was."""
    flags = ["--target", target] if target else []
    finds_profile = not has_local_warehouse(project)
    with (
        project.lock(),
        storage_failures(project),
        tempfile.TemporaryDirectory(prefix=".geoldp-", dir=project.root.absolute()) as folder,
    ):
        scratch = Project(Path(folder))
        try:
            tests = ["test", "--select", "package:geoldp", "--exclude", "config.severity:warn", *flags]
            run_dbt(project, tests, status, finds_profile=finds_profile)
            with connected(project, flags, finds_profile=finds_profile) as (models, adapter):
                tables = _fetch_tables(models, adapter, scratch, status)
        except BuildFailed as failure:
            build = " ".join(["dbt build", *flags])
            raise BuildFailed(f"{failure}\nNothing was published. `{build}` must pass first.") from None
        status("publishing")
        with connect(str(scratch.warehouse)) as connection:
            _refuse_mixed_builds(connection, tables)
            publish(project, connection, tables, _period(connection, read_period(project)))


def _fetch_tables(models: Sequence[ModelNode], adapter: Any, scratch: Project, status: Status) -> list[Table]:
    by_name = {node.name: node for node in models if node.config.meta.get("ldp_publish")}
    if "ldp__periods" not in by_name:
        raise InvalidInput(
            "This project has no model ldp__periods. Put the dbt package geoldp in packages.yml, at the "
            "revision of this command, and run `dbt deps` and `dbt build`."
        )
    tables = []
    with connect(str(scratch.warehouse)) as connection:
        for table in published_tables(models):
            status(f"copying {table.name}")
            rows, node = _fetch(adapter, table.relation), by_name[table.name]
            # A driver may give a date as text, and knows no type for a column of nulls.
            types = {name: column.data_type for name, column in node.columns.items()}
            columns = [
                f"cast({identifier(name)} as {types[name]}) as {identifier(name)}"
                if node.package_name == "geoldp" and types.get(name)
                else identifier(name)
                for name in rows.column_names
            ]
            connection.from_arrow(rows).project(", ".join(columns)).create(identifier(table.name))
            tables.append(replace(table, relation=f"warehouse.main.{identifier(table.name)}"))
    return tables


def _fetch(adapter: Any, relation: str) -> pa.Table:
    """Through the driver's cursor, since dbt's own tables are slow and turn doubles into decimals."""
    query = f"select * from {relation}"
    if adapter.type() == "duckdb":
        return adapter.connections.get_thread_connection().handle.cursor().sql(query).to_arrow_table()
    _, cursor = adapter.connections.add_select_query(query)
    names = [column[0] for column in cursor.description]
    parts = [pa.table({name: pa.nulls(0) for name in names})]
    is_paged = hasattr(cursor, "fetchmany")
    for rows in iter(lambda: cursor.fetchmany(_ROWS_A_FETCH), []) if is_paged else [cursor.fetchall()]:
        parts.append(pa.table({name: [row[at] for row in rows] for at, name in enumerate(names)}))
    return pa.concat_tables(parts, promote_options="permissive")


def _refuse_mixed_builds(connection: Connection, tables: Sequence[Table]) -> None:
    """A run that was cut short, or is still going, leaves new and old tables side by side."""
    columns = ("protocol_id", "period_start", "n_reports")
    counts = f"select {', '.join(columns)} from"
    for table in tables:
        if table.name.startswith("ldp__") and {*columns, "standard_error"} <= table.columns.keys():
            differing = connection.sql(f"{counts} {table.relation} except {counts} ldp__periods limit 1")
            for protocol_id, period_start, _ in differing.fetchall():
                raise BuildFailed(
                    f"{table.name} and ldp__periods come from different builds: they disagree on the reports "
                    f"of {protocol_id} from {period_start}. Nothing was published. "
                    "Let `dbt build` finish first."
                )


def _period(connection: Connection, stated: str) -> str:
    """The tables decide, since --vars may have set another period than dbt_project.yml shows."""
    for period in sorted(_WHOLE_PERIODS, key=lambda period: period != stated):
        misfits = f"from (select {_WHOLE_PERIODS[period]} as fits from ldp__periods) where not fits"
        if not connection.sql(misfits).fetchall():
            return period
    return stated
