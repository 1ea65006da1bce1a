"""Writes one file for each published table."""

import codecs
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow.csv

from geoldp.device.errors import InvalidInput
from geoldp.export.places import prepare_places, with_places
from geoldp.files.engine import Connection, first_line, identifier, literal
from geoldp.project.atomic import draft_of
from geoldp.published.reader import open_published

SPREADSHEET_ROWS = 1_048_575  # Below the header.
_SPREADSHEET_LETTERS = 32_767  # Excel spills a longer cell over the rows that follow.


@dataclass(frozen=True)
class Exported:
    path: Path
    n_rows: int


def export_tables(path: Path, folder: Path, file_format: str) -> list[Exported]:
    """Files of an earlier export are replaced only once all the new ones are written."""
    is_csv = file_format == "csv"
    exported = []
    with open_published(path) as published:
        prepare_places(published, _SPREADSHEET_LETTERS if is_csv else None)
        tables = published.rows(
            """select table_name from duckdb_tables()
            where not temporary and schema_name = 'main'
                and regexp_full_match(table_name, '\\w+') order by 1"""
        )
        try:
            with ExitStack() as drafts:
                for (table,) in tables:
                    output = folder / f"{table}.{file_format}"
                    if output.is_dir():
                        raise InvalidInput(f"{output} is a folder. Move it, or export somewhere else.")
                    draft = drafts.enter_context(draft_of(output))
                    write = _write_csv if is_csv else _write_parquet
                    exported.append(
                        Exported(output, write(published.connection, with_places(published, table), draft))
                    )
        except (OSError, duckdb.IOException) as error:
            cause = getattr(error, "strerror", None) or first_line(error)
            raise InvalidInput(f"{folder} could not be written: {cause}.") from None
    return exported


def _write_parquet(connection: Connection, query: str, path: Path) -> int:
    [(n_rows,)] = connection.execute(
        f"copy ({query}) to {literal(str(path.absolute()))} (format parquet)"
    ).fetchall()
    return int(n_rows)


def _write_csv(connection: Connection, query: str, path: Path) -> int:
    rows = connection.sql(query)
    # Text is always quoted. A leading apostrophe keeps a spreadsheet from running it as a formula.
    selected = [
        rf"regexp_replace({name}::varchar, '^[=+\-@\t\r]', '''\0')"
        if kind.id in ("varchar", "list", "uuid")
        else name
        for name, kind in zip(map(identifier, rows.columns), rows.types, strict=True)
    ]
    batches = rows.select(", ".join(selected)).to_arrow_reader()
    n_rows = 0
    with path.open("wb") as file:
        # The byte order mark tells Excel that the file is UTF-8.
        file.write(codecs.BOM_UTF8 + ",".join(rows.columns).encode() + b"\n")
        for batch in batches:
            pyarrow.csv.write_csv(batch, file, pyarrow.csv.WriteOptions(include_header=False))
            n_rows += len(batch)
    return n_rows
