"""Brings a draft up to date with the finished tables, which then replaces published.duckdb in one step."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from dbt.contracts.graph.nodes import ModelNode

from geoldp.files.engine import Connection, identifier, literal
from geoldp.project import Project
from geoldp.project.atomic import database_draft, log_of
from geoldp.project.warehouse import open_warehouse

FORMAT_VERSION = 1
_OLDEST_READER = "v1.4.0"
# Filters on these columns skip most of a sorted table.
_ORDER = ("protocol_id", "series", "period_start", "report_date", "cell_index")
# A smaller table is copied whole, which is as quick and keeps it sorted.
LEAST_ROWS_PATCHED = 100_000
_KEY_PARTS = {"owner": "owner", "day": "first_day"}


@dataclass(frozen=True)
class Table:
    name: str
    alias: str  # Its name in the warehouse, and in the manifest.
    relation: str
    description: str
    columns: Mapping[str, str]
    key: Mapping[str, str] | None = None  # An incremental table's columns for a key's owner and day.


def published_tables(models: Iterable[ModelNode]) -> list[Table]:
    return [
        Table(
            name=node.name,
            alias=node.alias,
            relation=str(node.relation_name),
            description=node.description,
            columns={name: column.description for name, column in node.columns.items()},
            key=node.config.meta.get("ldp_key") if "incremental" in node.config.materialized else None,
        )
        for node in models
        if node.config.meta.get("ldp_publish")
    ]


def publish(project: Project, tables: Sequence[Table], period: str, manifest: str | None) -> None:
    """The draft starts as the last published file, if that is untouched and `manifest` says what it holds."""
    with open_warehouse(project) as connection:
        connection.execute("create table if not exists ldp_publication (stamp varchar)")
        stamps = connection.execute("from ldp_publication").fetchall()
        known = manifest if stamps == [(_stamp(project.published, tables),)] else None
        with database_draft(project.published) as draft:
            if known:
                shutil.copyfile(project.published, draft)
            write_draft(connection, draft, tables, period, known)
        if manifest:
            connection.execute(f"""
                begin;
                update {manifest} set is_published = true where not is_published;
                delete from ldp_publication;
                insert into ldp_publication values ({literal(_stamp(project.published, tables))});
                commit
            """)


def write_draft(
    connection: Connection, draft: Path, tables: Sequence[Table], period: str, manifest: str | None = None
) -> None:
    """With a manifest, the draft is the last published file, and large tables are only patched."""
    [(database,)] = connection.sql("select current_database()").fetchall()
    connection.execute(f"attach {literal(str(draft))} as draft (storage_version '{_OLDEST_READER}')")
    connection.execute("use draft; begin")
    for table in tables:
        if not (manifest and _patch(connection, table, manifest)):
            _copy(connection, table)
    for (definition,) in connection.sql("select definition from ldp__functions").fetchall():
        connection.execute(definition)
    _describe_build(connection, period)
    connection.execute(f"commit; checkpoint draft; use {identifier(database)}; detach draft")


def _stamp(published: Path, tables: Sequence[Table]) -> str:
    """Changes when anyone else writes or replaces the file, and when it should hold other tables."""
    if not published.exists() or log_of(published).exists():
        return ""
    status = published.stat()
    return repr((status.st_size, status.st_mtime_ns, version("geoldp"), sorted(t.name for t in tables)))


def _patch(connection: Connection, table: Table, manifest: str) -> bool:
    """Replace only the keys that changed, unless copying the whole table is better."""
    if not table.key:
        return False
    name, own = identifier(table.name), f"{manifest} where table_name = {literal(table.alias)}"
    [(n_rows, is_mostly_kept)] = connection.execute(
        f"select (select count(*) from {name}), avg(is_published::int) >= 0.5 from {own}"
    ).fetchall()
    if n_rows < LEAST_ROWS_PATCHED or not is_mostly_kept:
        return False
    keys = ", ".join(f"{_KEY_PARTS[part]} as {column}" for part, column in table.key.items())
    matching = f"using ({', '.join(table.key.values())})"
    connection.execute(f"""
        delete from {name} where rowid in (
            select rowid from {name} anti join (select {keys} from {own} and is_published) {matching}
        );
        insert into {name}
        from {table.relation} semi join (select {keys} from {own} and not is_published) {matching}
        order by {_order(connection.sql(f"from {name}").columns)};
    """)
    return True


def _copy(connection: Connection, table: Table) -> None:
    name = identifier(table.name)
    columns = connection.sql(f"from {table.relation}").columns
    comments = [f"comment on table {name} is {literal(table.description.strip())}"] + [
        f"comment on column {name}.{identifier(column)} is {literal(text)}"
        for column, text in table.columns.items()
        if column in columns
    ]
    creation = f"create or replace table {name} as from {table.relation} order by {_order(columns)}"
    connection.execute("; ".join([creation, *comments]))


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
