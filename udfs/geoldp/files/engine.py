"""The DuckDB connection that reads files, and the quoting that keeps users' text out of the SQL itself."""

from contextlib import suppress

import duckdb

Connection = duckdb.DuckDBPyConnection


def connect(database: str = ":memory:", *, read_only: bool = False) -> Connection:
    """A connection whose days are UTC days, whatever the host's time zone."""
    connection = duckdb.connect(database, read_only=read_only)
    connection.execute("set TimeZone = 'UTC'; set Calendar = 'gregorian'")
    # In Jupyter without ipywidgets there is no bar, and DuckDB refuses the setting.
    with suppress(duckdb.InvalidInputException):
        connection.execute("set enable_progress_bar_print = false")
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def first_line(error: Exception) -> str:
    """What went wrong, without the advice on DuckDB's own options that follows it."""
    return str(error).partition("\n")[0]


def shown(value: object) -> str:
    """A user's value, short and on one line, for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
