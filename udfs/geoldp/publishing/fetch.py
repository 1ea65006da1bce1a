"""Copies the results of queries from a dbt project's engine to a DuckDB file, in bounded memory."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from geoldp.files.engine import Connection, connect, identifier, literal

# DuckDB would keep all that it reads in memory, up to most of the machine's. Each thread needs its share.
_LIMITS = "set threads = 2; set memory_limit = '400MB'"
_MARKER = "geoldp fetches "


def open_scratch(scratch: Path) -> Connection:
    return connect(str(scratch)).execute(_LIMITS)


def fetch(
    dbt: Callable[..., Any], queries: Mapping[str, str], scratch: Path, status: Callable[[str], None]
) -> None:
    """Each query becomes a table of its name. `dbt` runs a command in the project."""
    given = {"queries": queries, "scratch": literal(str(scratch)), "marker": _MARKER, "limits": _LIMITS}
    program = "".join(f"{{% set {name} = {json.dumps(given[name], ensure_ascii=False)} %}}" for name in given)
    program += Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
    types: dict[str, dict[str, str]] = {}
    with ExitStack() as stack:
        # Not before a page comes: where the engine is DuckDB, it opens the file itself.
        connection = cache(lambda: stack.enter_context(open_scratch(scratch)))

        def receive(event: Any) -> None:
            if event.info.name != "JinjaLogDebug" or not event.data.msg.startswith(_MARKER):
                return
            name, _, content = event.data.msg.removeprefix(_MARKER).partition("\n")
            status(f"copying {name}")
            if content.startswith("{"):
                types[name] = {column: _duckdb_type(kind) for column, kind in json.loads(content).items()}
                columns = ", ".join(f"{identifier(column)} {kind}" for column, kind in types[name].items())
                connection().execute(f"create table {identifier(name)} ({columns})")
            elif content:
                rows = f"select unnest(from_json_strict(?, {literal(json.dumps([types[name]]))})) as row"
                connection().execute(f"insert into {identifier(name)} select row.* from ({rows})", [content])

        dbt(["compile", "--inline", program], listener=receive)


def _duckdb_type(name: str) -> str:
    """For a type of Postgres or Spark. What DuckDB has no name for is kept as text."""
    if element := re.fullmatch(r"array<(.*)>|(.*)\[]", name):
        return _duckdb_type(element[1] or element[2]) + "[]"
    # Postgres calls its own `timestamp without time zone`. Bytes come encoded.
    name = {"numeric": "double", "timestamp": "timestamptz", "timestamp_ntz": "timestamp"}.get(name, name)
    try:
        return "varchar" if name in ("bytea", "binary") else str(duckdb.sqltype(name))
    except duckdb.Error:
        return "varchar"
