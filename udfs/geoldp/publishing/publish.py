"""Copies the finished tables to a draft, which then replaces published.duckdb in one step."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from geoldp.files.engine import Connection, identifier, literal
from geoldp.project import Project
from geoldp.project.atomic import database_draft

FORMAT_VERSION = 1
_OLDEST_READER = "v1.4.0"
# Filters on these columns skip most of a sorted table.
_ORDER = ("protocol_id", "series", "period_start", "report_date", "cell_index")
_DATES = ("period_start", "report_date")
# A smaller table is copied whole, which is as quick and keeps it sorted.
LEAST_ROWS_PATCHED = 50_000

# For each large table, a hash of the rows of each of its dates.
Hashes = dict[str, dict[str, int]]


@dataclass(frozen=True)
class Table:
    name: str
    relation: str
    description: str
    columns: Mapping[str, str]


def published_tables(manifest: Any) -> dict[str, Table]:
    """By the ids of their nodes in dbt's manifest."""
    return {
        unique_id: Table(
            name=node.name,
            relation=str(node.relation_name),
            description=node.description,
            columns={name: column.description for name, column in node.columns.items()},
        )
        for unique_id, node in manifest.nodes.items()
        if node.resource_type == "model" and node.config.meta.get("ldp_publish")
    }


def publish(
    project: Project,
    connection: Connection,
    tables: Sequence[Table],
    period: str,
    known: Hashes | None = None,
) -> Hashes:
    """Given the hashes that the last call returned, the draft starts as the file which that call published.

    `tables` may then leave out unchanged ones, and of a large one only the changed dates are written.
    """
    [(database,)] = connection.sql("select current_database()").fetchall()
    hashes = dict(known or {})
    with database_draft(project.published) as draft:
        if known is not None:
            shutil.copyfile(project.published, draft)
        connection.execute(f"attach {literal(str(draft))} as draft (storage_version '{_OLDEST_READER}')")
        connection.execute("use draft; begin")
        for table in tables:
            if table.name in hashes:
                hashes[table.name] = _patch(connection, table, hashes[table.name])
            elif _copy(connection, table) >= LEAST_ROWS_PATCHED and _date(connection, identifier(table.name)):
                hashes[table.name] = _hashes(connection, identifier(table.name))
        if known is None:
            from geoldp.publishing.functions import store_functions  # Jinja is slow to import

            store_functions(connection, project)
        _describe_build(connection, period)
        connection.execute(f"commit; checkpoint draft; use {identifier(database)}; detach draft")
    return hashes


def _date(connection: Connection, relation: str) -> str | None:
    columns = connection.sql(f"from {relation}").columns
    return next((name for name in _DATES if name in columns), None)


def _hashes(connection: Connection, relation: str) -> dict[str, int]:
    query = f"select {_date(connection, relation)}, sum(hash(*columns(*))) from {relation} group by 1"
    return {str(date or ""): total for date, total in connection.execute(query).fetchall()}


def _patch(connection: Connection, table: Table, published: dict[str, int]) -> dict[str, int]:
    name, hashes = identifier(table.name), _hashes(connection, table.relation)
    dates = {date for date, _ in hashes.items() ^ published.items()}
    if "" in dates or len(dates) > len(hashes) / 2:
        _copy(connection, table)
    elif dates:
        is_changed = f"{_date(connection, name)} in ({', '.join(map(literal, dates))})"
        order = _order(connection.sql(f"from {name}").columns)
        connection.execute(f"""
            delete from {name} where {is_changed};
            insert into {name} from {table.relation} where {is_changed} order by {order}
        """)
    return hashes


def _copy(connection: Connection, table: Table) -> int:
    """Returns the number of rows."""
    name = identifier(table.name)
    columns = connection.sql(f"from {table.relation}").columns
    comments = [f"comment on table {name} is {literal(table.description.strip())}"] + [
        f"comment on column {name}.{identifier(column)} is {literal(text)}"
        for column, text in table.columns.items()
        if column in columns
    ]
    creation = f"create or replace table {name} as from {table.relation} order by {_order(columns)}"
    [(n_rows,)] = connection.execute(creation).fetchall()
    connection.execute("; ".join(comments))
    return int(n_rows)


def _order(columns: Sequence[str]) -> str:
    return ", ".join(map(identifier, [*(key for key in _ORDER if key in columns), *columns]))


def _describe_build(connection: Connection, period: str) -> None:
    connection.execute(
        """
        create or replace table ldp__build as
        select
            $format_version::integer as format_version,
            $geoldp_version::varchar as geoldp_version,
            timezone('UTC', now()) as built_at,
            $period::varchar as period,
            counted + rejected as n_reports_loaded,
            counted as n_reports_counted,
            rejected as n_reports_rejected
        from
            (select coalesce(sum(n_reports), 0)::bigint as counted from ldp__periods),
            (select coalesce(sum(n_reports), 0)::bigint as rejected from ldp__rejections)
        """,
        {"format_version": FORMAT_VERSION, "geoldp_version": version("geoldp"), "period": period},
    )
    connection.execute(
        "comment on table ldp__build is 'When (UTC) and from how many reports this file was built.'"
    )
