"""A user's file as a SQL query, whatever its format.

Text is never typed by DuckDB's guesses: it is read as text under an explicit header, and checked afterwards.
"""

import glob
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from geoldp.device.errors import InvalidInput
from geoldp.files.content import (
    MAX_LINE_BYTES,
    Content,
    Format,
    find_format,
    is_gzipped,
    not_utf8,
    open_bytes,
    open_text,
    survey,
)
from geoldp.files.conversions import trimmed
from geoldp.files.engine import Connection, first_line, identifier, literal, shown
from geoldp.files.header import MAX_COLUMNS, SEPARATORS, Header, find_header, name_key

ROW_NUMBER = "ldp_row_number"
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    sql: str


@dataclass(frozen=True)
class Source:
    path: Path
    format: Format
    columns: tuple[Column, ...]
    scan: str
    row_number: str

    def find(self, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Column]:
        """The columns under the names asked for."""
        found = {}
        for name in (*required, *optional):
            matches = [column for column in self.columns if name_key(column.name) == name_key(name)]
            if len(matches) > 1:
                raise InvalidInput(f"{self.path} has {len(matches)} columns named {name}. Keep one.")
            if matches:
                found[name] = matches[0]
        if missing := [name for name in required if name not in found]:
            raise self.lacks(" or ".join(missing))
        return found

    def lacks(self, names: str, mend: str = "") -> InvalidInput:
        present = ", ".join(shown(column.name) for column in self.columns[:12]) or "none"
        more = ", ..." if len(self.columns) > 12 else ""
        return InvalidInput(f"{self.path} has no column named {names}. Its columns: {present}{more}.{mend}")

    def select(self, columns: Mapping[str, Column]) -> str:
        """A query for these columns and ROW_NUMBER, which counts from 1."""
        chosen = "".join(f", {column.sql} as {identifier(name)}" for name, column in columns.items())
        return f"select {self.row_number} as {ROW_NUMBER}{chosen} from {self.scan}"


@contextmanager
def open_source(
    connection: Connection, path: Path, expected: Sequence[str], content: Content | None = None
) -> Iterator[Source]:
    """Open a file for queries. Inside the block, a reader's failure becomes a message about the file."""
    file_format = find_format(path)
    header = find_header(path, expected) if file_format == "delimited" else None
    content = content or survey(path, file_format)
    with tempfile.TemporaryDirectory(prefix="geoldp-") as scratch:
        readable = _readable(path, file_format, header, content, Path(scratch) / "table")
        arguments = f"{literal(glob.escape(str(readable.absolute())))}, hive_partitioning = false"
        if file_format != "parquet":
            arguments += f", compression = '{'gzip' if is_gzipped(readable) else 'uncompressed'}'"
        try:
            if header:
                yield _delimited(path, arguments, header)
            elif file_format == "parquet":
                yield _parquet(connection, path, arguments)
            else:
                yield _json(connection, path, arguments, file_format)
        except (duckdb.FatalException, duckdb.TransactionException, duckdb.OutOfMemoryException):
            raise
        except duckdb.Error as error:
            if isinstance(error, duckdb.IOException) and str(readable.absolute()) not in str(error):
                raise
            raise _unreadable(path, file_format, error) from None


def _readable(path: Path, file_format: Format, header: Header | None, content: Content, copy: Path) -> Path:
    """The file itself, or a plain copy in the few cases that DuckDB's strict readers cannot take."""
    # DuckDB takes a backslash in a glob for a folder separator, and SQL holds only valid Unicode.
    awkward_name = re.search(r"[\\\ud800-\udfff]", path.absolute().as_posix())
    if file_format == "parquet":
        if not (awkward_name or is_gzipped(path)):
            return path
        with open_bytes(path) as stream, copy.open("wb") as target:
            shutil.copyfileobj(stream, target)
        return copy
    n_title_lines = len(header.lines_above) if header else 0
    if not (awkward_name or n_title_lines or content.is_untidy):
        return path
    with open_text(path) as text, copy.open("w", encoding="utf-8", newline="\n") as plain:
        # Blank lines stand in for the title and empty rows, so that line numbers stay true.
        plain.writelines("\n" for _ in islice(text, n_title_lines))
        plain.writelines(line if line.strip(SEPARATORS + " \n") else "\n" for line in text)
    return copy


def _check_width(path: Path, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InvalidInput(f"{path} has more than {MAX_COLUMNS:,} columns, which is the limit.")


def _delimited(path: Path, arguments: str, header: Header) -> Source:
    _check_width(path, len(header.names))
    fields = [f"field_{place}" for place in range(max(len(header.names), 1))]
    named = {field: name for field, name in zip(fields, header.names, strict=False) if name}
    # In a single column, a comma is a decimal comma or part of a label.
    separator = header.separator if len(fields) > 1 else _NO_SEPARATOR
    # Not parallel = false, with which DuckDB drops every row after an unclosed quote without a word.
    reader = f"""read_csv(
        {arguments}, auto_detect = false, header = false, skip = {len(header.lines_above)},
        columns = {{{", ".join(f"{field}: 'varchar'" for field in fields)}}},
        delim = {literal(separator)}, quote = '"', escape = '"', strict_mode = true,
        max_line_size = {MAX_LINE_BYTES + 2}
    ) with ordinality"""
    blank = " and ".join(f"{trimmed(field)} is null" for field in fields)
    # The header comes again wherever files were joined end to end.
    repeat = " and ".join(f"{trimmed(field)} = {literal(name)}" for field, name in list(named.items())[:8])
    keep = f"ordinality > 1 and not coalesce(({repeat or 'false'}) or ({blank}), false)"
    columns = tuple(Column(name, "VARCHAR", trimmed(field)) for field, name in named.items())
    return Source(path, "delimited", columns, f"{reader} where {keep}", "ordinality - 1")


def _parquet(connection: Connection, path: Path, arguments: str) -> Source:
    scan = f"read_parquet({arguments})"
    described = connection.execute(f"describe from {scan}").fetchall()
    _check_width(path, len(described))
    columns = tuple(
        Column(name, kind, trimmed(identifier(name)) if kind == "VARCHAR" else identifier(name))
        for name, kind, *_ in described
    )
    return Source(path, "parquet", columns, scan, "file_row_number + 1")


def _json(connection: Connection, path: Path, arguments: str, file_format: Format) -> Source:
    layout = "array" if file_format == "json_array" else "newline_delimited"
    reader = f"read_json_objects({arguments}, format = '{layout}')"
    # Every line is searched, since a key may first appear on the last one.
    keys = connection.execute(
        f"select distinct unnest(json_keys(json)) from {reader} limit {MAX_COLUMNS + 1}"
    ).fetchall()
    _check_width(path, len(keys))
    spellings: dict[str, list[str]] = {}
    for (key,) in sorted(keys):
        spellings.setdefault(name_key(key), []).append(key)
    columns, fields = [], ["ordinality"]
    for place, names in enumerate(spellings.values()):
        pointers = ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]
        values = ", ".join(f"json_extract_string(json, {literal(pointer)})" for pointer in pointers)
        fields.append(f"coalesce({values}) as field_{place}")
        columns.append(Column(names[0], "VARCHAR", trimmed(f"field_{place}")))
    scan = f"(select {', '.join(fields)} from {reader} with ordinality)"
    return Source(path, file_format, tuple(columns), scan, "ordinality")


def _unreadable(path: Path, file_format: Format, error: duckdb.Error) -> InvalidInput:
    """Say what is wrong with the file, without DuckDB's advice on options that the user cannot set."""
    message = str(error)
    number = re.search(r"(?:on Line:|in line) (\d+)", message)
    place = f"{path}, line {number[1]}" if number else str(path)
    if file_format == "parquet":
        return InvalidInput(f"{path} is not a whole, readable Parquet file ({first_line(error)}).")
    if re.search("Invalid unicode|invalid UTF-8", message, re.IGNORECASE):
        return not_utf8(path)
    if file_format != "delimited":
        return InvalidInput(f"{path} is not valid JSON Lines, one object a line ({first_line(error)}).")
    if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        if int(widths[2]) < int(widths[1]):
            return InvalidInput(
                f"{place}: fewer fields than the header has. Mend it; the file may be cut short."
            )
        return InvalidInput(
            f"{place}: more fields than the header has. Put quotes around a value that holds the separator, "
            'such as "[1,2]" or "40,75".'
        )
    if re.search("unterminated quote|invalid state|Maximum line size", message):
        return InvalidInput(f'{place}: a quote is not closed. Write a quote inside a quoted value as "".')
    return InvalidInput(f"{place} cannot be read as a table ({first_line(error)}).")
