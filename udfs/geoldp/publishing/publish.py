"""Copies the finished tables to a draft, which then replaces published.duckdb in one step."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from dbt.contracts.graph.nodes import ModelNode

from geoldp.files.engine import Connection, identifier, literal
from geoldp.project import Project
from geoldp.project.atomic import database_draft
from geoldp.publishing.functions import store_functions

FORMAT_VERSION = 1
_OLDEST_READER = "v1.4.0"
# Filters on these columns skip most of a sorted table.
_ORDER = ("protocol_id", "series", "period_start", "report_date", "cell_index")


@dataclass(frozen=True)
class Table:
    name: str
    relation: str
    description: str
    columns: Mapping[str, str]


def published_tables(models: Iterable[ModelNode]) -> list[Table]:
    return [
        Table(
            name=node.name,
            relation=str(node.relation_name),
            description=node.description,
            columns={name: column.description for name, column in node.columns.items()},
        )
        for node in models
        if node.config.meta.get("ldp_publish")
    ]


def publish(project: Project, connection: Connection, tables: Sequence[Table], period: str) -> None:
    [(database,)] = connection.sql("select current_database()").fetchall()
    with database_draft(project.published) as draft:
        connection.execute(f"attach {literal(str(draft))} as draft (storage_version '{_OLDEST_READER}')")
        connection.execute("use draft; begin")
        for table in tables:
            _copy(connection, table)
        store_functions(connection, project)
        _describe_build(connection, period)
        connection.execute(f"commit; checkpoint draft; use {identifier(database)}; detach draft")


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
