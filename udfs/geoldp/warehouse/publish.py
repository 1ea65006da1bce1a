"""Copies the finished tables into a new file, which then replaces published.duckdb in one step."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from geoldp.files.engine import Connection, identifier, literal
from geoldp.project import Project
from geoldp.warehouse.store import open_warehouse

FORMAT_VERSION = 1
_OLDEST_READER = "v1.4.0"
# Sorted tables read the same after every build, and filters on these columns skip most of a large one.
_ORDER = ("protocol_id", "series", "period_start", "report_date", "cell_index")


@dataclass(frozen=True)
class Table:
    name: str
    relation: str
    description: str
    columns: Mapping[str, str]


def publish(project: Project, tables: Iterable[Table], period: str) -> None:
    draft = project.published.with_name(f"{project.published.name}.draft")
    _remove(draft)
    try:
        with open_warehouse(project) as connection:
            connection.execute(f"attach {literal(str(draft))} as draft (storage_version '{_OLDEST_READER}')")
            connection.execute("use draft")
            for table in tables:
                _copy(connection, table)
            _create_functions(connection)
            _describe_build(connection, period)
            # Detaching checkpoints the draft, so that it is whole without a write-ahead log.
            connection.execute(f"checkpoint draft; use {identifier(project.warehouse.stem)}; detach draft")
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        # A log left by someone who wrote to the old file would be replayed into the new one.
        _log_of(project.published).unlink(missing_ok=True)
        draft.replace(project.published)
    finally:
        _remove(draft)


def _copy(connection: Connection, table: Table) -> None:
    name = identifier(table.name)
    columns = connection.sql(f"from {table.relation}").columns
    order = ", ".join(map(identifier, [*(key for key in _ORDER if key in columns), *columns]))
    comments = [f"comment on table {name} is {literal(table.description.strip())}"] + [
        f"comment on column {name}.{identifier(column)} is {literal(text)}"
        for column, text in table.columns.items()
        if column in columns
    ]
    connection.execute(
        "; ".join([f"create table {name} as from {table.relation} order by {order}", *comments])
    )


def _create_functions(connection: Connection) -> None:
    for (definition,) in connection.sql("select definition from ldp__functions").fetchall():
        connection.execute(definition)


def _describe_build(connection: Connection, period: str) -> None:
    connection.execute(
        """
        create table ldp__build as
        select
            $format_version::integer as format_version,
            $geoldp_version::varchar as geoldp_version,
            timezone('UTC', now()) as built_at,
            $period::varchar as period,
            counted + rejected as n_reports_loaded,
            counted as n_reports_counted,
            rejected as n_reports_rejected
        from
            (select coalesce(sum(n_reports), 0)::bigint as counted from ldp__daily_tallies),
            (select coalesce(sum(n_reports), 0)::bigint as rejected from ldp__rejections)
        """,
        {"format_version": FORMAT_VERSION, "geoldp_version": version("geoldp"), "period": period},
    )
    connection.execute(
        "comment on table ldp__build is 'When (UTC) and from how many reports this file was built.'"
    )


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _remove(database: Path) -> None:
    database.unlink(missing_ok=True)
    _log_of(database).unlink(missing_ok=True)
