"""One seed as rows of text: read as dbt reads it, and written so that dbt reads it back the same."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os.path import relpath
from pathlib import Path
from typing import NamedTuple

from geoldp.device.errors import InvalidInput
from geoldp.project import Project, read_yaml, write_atomically

SAVE_AS = 'Save it as "CSV UTF-8", with commas between the columns'
# dbt leaves DuckDB to guess the quoting from the top of a seed. This many rows always take part in the guess.
GUESSED_ROWS = 2000
_ONE_DIALECT = (
    "Use one kind of line ending, and put double quotes around a value that holds a comma, a quote or an "
    "apostrophe. dbt guesses the quoting from the top of the file, so in a long one move this row up."
)
_BOM = "\ufeff"
_UNSET = ("null", "NULL", "Null")
_NEEDS_QUOTES = re.compile("[,\"'\r\n]")  # the apostrophe too, or it may be taken for the quote


class Layout(NamedTuple):
    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]


@dataclass(frozen=True)
class SeedFile:
    path: Path
    name: str  # the path as messages show it
    header: Sequence[str]
    records: Sequence[tuple[int, list[str]]] = ()  # (row as a spreadsheet numbers it, fields), no blank lines
    bom: str = ""
    newline: str = "\n"

    def rows(self) -> list[tuple[int, dict[str, str]]]:
        """Each row's number, and the values that it sets."""
        return [
            (
                number,
                {
                    name: text
                    for name, text in zip(self.header, fields, strict=True)
                    if text and text not in _UNSET
                },
            )
            for number, fields in self.records
        ]

    def fault(self, message: object, row: int | None = None) -> InvalidInput:
        return InvalidInput(f"{self.name}{f', row {row}' if row else ''}: {message}")

    def add(self, new_rows: Sequence[Mapping[str, str]]) -> None:
        """The user's columns, values and line ends stay. A column is added once a row needs it."""
        added = [
            *dict.fromkeys(name for row in new_rows for name in row if row[name] and name not in self.header)
        ]
        columns = [*self.header, *added]
        rows = [fields + [""] * len(added) for _, fields in self.records]
        rows += [[row.get(name, "") for name in columns] for row in new_rows]
        _declare_as_text(self.path, added)
        write_atomically(self.path, self.bom + "".join(line + self.newline for line in _lines(columns, rows)))


def read_seed(project: Project, layout: Layout) -> SeedFile:
    """A seed that is missing reads as an empty one."""
    path = project.seed(layout.name)
    seed = SeedFile(path, Path(relpath(path, project.root)).as_posix(), layout.required)
    if not path.exists():
        return seed
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError as error:
        raise seed.fault(
            f"the text is not UTF-8. {SAVE_AS}.", error.object.count(b"\n", 0, error.start) + 1
        ) from None
    reader = csv.reader(io.StringIO(text.removeprefix(_BOM), newline=""), strict=True)
    header, records = next(csv.reader(text.removeprefix(_BOM)[:100_000].splitlines()), []), []
    seed = replace(
        seed, header=header, bom=_BOM * text.startswith(_BOM), newline="\r\n" if "\r\n" in text else "\n"
    )
    _check_header(seed, layout, text)
    try:
        records.extend(reader)
    except csv.Error as error:
        raise seed.fault(
            f"a quote is left open or out of place ({error}). {SAVE_AS}.", len(records) + 1
        ) from None
    seed = replace(
        seed, header=records[0], records=[row for row in enumerate(records[1:], start=2) if row[1]]
    )
    for number, fields in seed.records:
        if len(fields) != len(seed.header):
            raise seed.fault(
                f"dbt needs {len(seed.header)} values in every row, and this has {len(fields)}. Check the "
                "commas at its end, write numbers with a decimal point, and put double quotes around a value "
                "that holds a comma.",
                number,
            )
    return seed


def _check_header(seed: SeedFile, layout: Layout, text: str) -> None:
    for spelled in seed.header:
        name = re.sub(r"[\s-]+", "_", spelled.strip().lower())
        if name != spelled and name in layout.required + layout.optional:
            raise seed.fault(f"dbt knows the column {spelled!r} only as {name!r}. Spell it exactly so.", 1)
        if spelled and seed.header.count(spelled) > 1 and name in layout.required + layout.optional:
            raise seed.fault(f"two columns are named {name}. Rename or delete one.", 1)
    if missing := [name for name in layout.required if name not in seed.header]:
        above, found, below = text.partition(missing[0])
        if "\0" in above:
            raise seed.fault(f"the text is not UTF-8. {SAVE_AS}.", 1)
        if found and (row := above.count("\n") + 1) > 1:
            raise seed.fault(
                f"the column names are in row {row}, and dbt reads them from row 1. Delete what is above."
            )
        if marks := {";": "semicolons", "\t": "tabs", "|": "bars"}.get(below.lstrip('"')[:1]):
            raise seed.fault(
                f"the columns are separated by {marks}, and dbt reads only commas. {SAVE_AS}.", 1
            )
        raise seed.fault(
            f"there is no column {', '.join(missing)}. The first row must name {','.join(layout.required)}.",
            1,
        )


def _declare_as_text(seed: Path, columns: Sequence[str]) -> None:
    """An older project's _seeds.yml lacks the newer columns, and dbt would load 0.000001 as 1e-06."""
    path = seed.with_name("_seeds.yml")
    document = read_yaml(path) if columns and path.exists() else {}
    for entry in document.get("seeds") or ():
        types = entry.get("config", {}).get("column_types") if entry.get("name") == seed.stem else None
        if types and (untyped := [name for name in columns if name not in types]):
            from ruamel.yaml import YAML

            types.update(dict.fromkeys(untyped, next(iter(types.values()))))
            yaml, text = YAML(), io.StringIO()
            yaml.indent(mapping=2, sequence=4, offset=2)
            yaml.width = 4096
            yaml.dump(document, text)
            write_atomically(path, text.getvalue())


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


def check_quoting(seed: SeedFile) -> None:
    """Refuse a seed whose dialect DuckDB, which loads it for dbt, guesses wrongly."""
    if not re.search(rb"[\"'#\r]", seed.path.read_bytes()):
        return  # there is nothing to guess
    import duckdb  # slow to import, and only a build comes here

    try:
        with duckdb.connect() as connection:
            loaded = connection.read_csv(str(seed.path), header=True, sep=",", all_varchar=True).fetchall()
    except duckdb.Error as error:
        line = re.search(r"on Line: (\d+)", str(error))
        raise seed.fault(f"dbt cannot load this. {_ONE_DIALECT}", int(line[1]) if line else None) from None
    for (row, fields), found in zip(seed.records, [*loaded, ()], strict=False):
        if fields != [value or "" for value in found]:
            raise seed.fault(f"dbt would misread this row as {found!r:.100}. {_ONE_DIALECT}", row)
