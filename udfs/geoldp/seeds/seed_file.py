"""One seed as rows of text: read as people save it, and written so that dbt reads it back the same."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from geoldp.device.errors import InvalidInput

SAVE_AS = 'Save it as "CSV UTF-8", with commas between the columns'
# dbt leaves DuckDB to guess the quoting from the top of a seed. This many rows always take part in the guess.
GUESSED_ROWS = 2000
_BOM = "\ufeff"
_NEEDS_QUOTES = re.compile("[,\"'\r\n]")  # the apostrophe too, or it may be taken for the quote


class Layout(NamedTuple):
    """A seed's name and columns. The first `n_required` columns must be present."""

    name: str
    columns: tuple[str, ...]
    n_required: int


@dataclass(frozen=True)
class SeedFile:
    path: Path
    layout: Layout
    header: tuple[str, ...]  # as spelled in the file
    records: Sequence[tuple[int, list[str]]] = ()  # (row as a spreadsheet numbers it, fields), no blank lines
    bom: str = ""
    newline: str = "\n"

    @property
    def columns(self) -> list[str]:
        """The header, with the layout's columns under their own names."""
        known = self.layout.columns
        return [name if (name := _column_name(text)) in known else text for text in self.header]

    def rows(self) -> list[tuple[int, list[str]]]:
        """Each row that holds something, as its number and its values in the layout's order."""
        columns = self.columns
        places = [columns.index(name) if name in columns else None for name in self.layout.columns]
        rows = []
        for number, fields in self.records:
            values = [fields[at] if at is not None and at < len(fields) else "" for at in places]
            if any(value.strip() for value in values):
                rows.append((number, values))
        return rows

    def where(self, *rows: int) -> str:
        name = f"seeds/{self.path.name}"
        if not rows:
            return name
        return f"{name}, {'row' if len(rows) == 1 else 'rows'} {' and '.join(map(str, rows))}"

    def fault(self, message: object, *rows: int) -> InvalidInput:
        return InvalidInput(f"{self.where(*rows)}: {message}")

    def text_with(self, new_rows: Sequence[Mapping[str, str]]) -> str:
        """The file with these rows added. The user's columns, values and line ends stay."""
        columns = self.columns
        columns += [
            name
            for name in self.layout.columns
            if name not in columns and any(row.get(name) for row in new_rows)
        ]
        rows = [(fields + [""] * len(columns))[: len(columns)] for _, fields in self.records]
        rows = [row for row in rows if any(field.strip() for field in row)]
        rows += [[row.get(name, "") for name in columns] for row in new_rows]
        return self.bom + "".join(line + self.newline for line in _lines(columns, rows))


def read_seed(path: Path, layout: Layout) -> SeedFile:
    """A seed that is missing reads as an empty one."""
    seed = SeedFile(path, layout, layout.columns)
    if not path.exists():
        return seed
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise seed.fault(f"the text is not UTF-8. {SAVE_AS}.", row) from None
    records: list[list[str]] = []
    try:
        records.extend(csv.reader(io.StringIO(text.removeprefix(_BOM), newline=""), strict=True))
    except csv.Error as error:
        if records:
            _check_header(replace(seed, header=tuple(records[0])), records[1:])
        raise seed.fault(
            f"a quote is left open or out of place ({error}). {SAVE_AS}.", len(records) + 1
        ) from None
    seed = replace(
        seed,
        header=tuple(records[0]) if records else (),
        records=[(number, fields) for number, fields in enumerate(records[1:], start=2) if fields],
        bom=_BOM if text.startswith(_BOM) else "",
        newline="\r\n" if text.partition("\n")[0].endswith("\r") else "\n",
    )
    _check_header(seed, records[1:])
    width = len(seed.header)
    for number, fields in seed.records:
        if len(fields) > width and any(fields[width:]):
            raise seed.fault(
                f"{len(fields)} values stand under {width} column names. Write numbers with a decimal "
                "point, and put double quotes around a value that holds a comma.",
                number,
            )
    return seed


def _column_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _check_header(seed: SeedFile, below: Sequence[list[str]]) -> None:
    required = seed.layout.columns[: seed.layout.n_required]
    columns = seed.columns
    for name in seed.layout.columns:
        if columns.count(name) > 1:
            raise seed.fault(f"two columns are named {name}. Rename or delete one.", 1)
    missing = [name for name in required if name not in columns]
    if not missing:
        return
    first_line = ",".join(seed.header)
    if "\0" in first_line:
        raise seed.fault(f"the text is not UTF-8. {SAVE_AS}.", 1)
    for mark, marks in ((";", "semicolons"), ("\t", "tabs"), ("|", "bars")):
        if mark in first_line and len(seed.header) == 1 and required[0] in _column_name(first_line):
            raise seed.fault(
                f"the columns are separated by {marks}, and dbt reads only commas. {SAVE_AS}.", 1
            )
    for number, fields in enumerate(below[:20], start=2):
        if required[0] in _column_name(",".join(fields)):
            raise seed.fault(
                f"the column names are in row {number}, and dbt reads them from row 1. "
                "Delete the title and any empty lines above them."
            )
    raise seed.fault(
        f"there is no column {', '.join(missing)}. The first row must name {','.join(required)}.", 1
    )


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"'


def _line(fields: Iterable[str]) -> str:
    return ",".join(_quoted(field) if _NEEDS_QUOTES.search(field) else field for field in fields)


def _lines(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines whose top shows all the quoting that the rest uses. The order of rows carries no meaning."""
    lines = [_line(row) for row in rows]
    first_escape = next((at for at, line in enumerate(lines) if '""' in line), 0)
    if first_escape >= GUESSED_ROWS:
        lines.insert(0, lines.pop(first_escape))
    first_quote = next((at for at, line in enumerate(lines) if '"' in line), 0)
    return [",".join(map(_quoted, columns)) if first_quote >= GUESSED_ROWS else _line(columns), *lines]
