"""warehouse.duckdb: its raw tables, its format version, and messages for what can go wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from geoldp.device.errors import GeoldpError, InvalidInput
from geoldp.files.engine import Connection, connect, first_line
from geoldp.project import Project, ProjectBusy
from geoldp.project.profile import require_local_warehouse

FORMAT_VERSION = 2

# Version 2 only adds tables, so making the missing ones is the whole migration from version 1.
_TABLES = f"""
    create table if not exists ldp_format as select {FORMAT_VERSION} as format_version;
    update ldp_format set format_version = {FORMAT_VERSION} where format_version < {FORMAT_VERSION};
    create table if not exists ldp_reports (
        protocol_id varchar,
        report_date date,
        value bigint,
        bits integer[],
        report_id uuid,
        fingerprint varchar,
        device_id varchar,
        loaded_at timestamp,
        load_position bigint
    );
    create table if not exists ldp_loads (
        loaded_at timestamp not null,
        path varchar not null,
        digest varchar not null,
        n_bytes bigint not null,
        n_reports bigint not null
    );
    create table if not exists ldp_tallies (
        protocol_id varchar,
        report_date date,
        value bigint,
        n_reports bigint,
        fingerprint varchar,
        loaded_at timestamp
    );
    create table if not exists ldp_seen_files (
        path varchar not null,
        stamp varchar not null,
        digest varchar not null
    );
"""


class StorageFailure(GeoldpError):
    """The warehouse could not be read or written. What it held before is unchanged."""


@contextmanager
def open_warehouse(project: Project) -> Iterator[Connection]:
    """Connect for writing, making the raw tables where they are missing and migrating an older format."""
    require_local_warehouse(project)
    with storage_failures(project), connect(str(project.warehouse.absolute())) as connection:
        _check_format(project, connection)
        connection.execute(f"begin; {_TABLES} commit")
        yield connection


@contextmanager
def storage_failures(project: Project) -> Iterator[None]:
    """Puts DuckDB's errors about its files in the user's words."""
    try:
        yield
    except (
        duckdb.IOException,
        duckdb.FatalException,
        duckdb.OutOfMemoryException,
        duckdb.SerializationException,
        duckdb.TransactionException,
    ) as error:
        raise _failure(project, error) from error


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        connection.rollback()
        raise
    connection.commit()


def has_table(connection: Connection, name: str) -> bool:
    return bool(connection.execute(f"from duckdb_tables() where table_name = '{name}'").fetchall())


def _check_format(project: Project, connection: Connection) -> None:
    if not has_table(connection, "ldp_format"):
        return
    [(version,)] = connection.execute("select max(format_version) from ldp_format").fetchall()
    if version not in range(1, FORMAT_VERSION + 1):
        raise InvalidInput(
            f"{project.warehouse} has format version {version}, and this geoldp reads up to "
            f"{FORMAT_VERSION}. Upgrade geoldp."
        )


def _failure(project: Project, error: duckdb.Error) -> GeoldpError:
    message = str(error)
    if "Could not set lock" in message or "used by another process" in message:
        return ProjectBusy(
            f"Another program has {project.warehouse} open. Close it and try again; "
            f"{project.published.name} is the file to query."
        )
    return full_disk(project, message) or StorageFailure(
        f"{project.warehouse} could not be used: {first_line(error)}"
    )


def full_disk(project: Project, message: str) -> StorageFailure | None:
    """The error to tell in place of a message that comes down to a full disk."""
    if not any(cause in message for cause in ("No space left", "File too large", "quota exceeded")):
        return None
    return StorageFailure(
        f"There is no room on the disk to write in {project.root}. Free some and run the command again."
    )
