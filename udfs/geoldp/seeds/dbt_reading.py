"""Proves that dbt will load a seed with the values that geoldp read from it.

dbt takes the column names from Python's CSV reader and the rows from DuckDB's, which guesses the quoting
and the line ends. Rather than predict that guess, this makes the same load and compares.
"""

import re
import warnings
from itertools import zip_longest

import duckdb

from geoldp.device.errors import InvalidInput
from geoldp.seeds.seed_file import GUESSED_ROWS, SAVE_AS, SeedFile

# The statement in dbt-duckdb's macros/seed.sql.
_COPY = "copy seed from ? (format csv, header true, delimiter ',', nullstr ['', 'null', 'NULL', 'Null'])"


def check_dbt_reads(seed: SeedFile) -> None:
    if not seed.path.exists():
        raise seed.fault(
            "the file is missing. Restore it from version control, or make it with the one line "
            f"{','.join(seed.layout.columns)}"
        )
    _check_shape(seed)
    known = [at for at, name in enumerate(seed.header) if name in seed.layout.columns]
    columns = ", ".join(f"c{at} {kind}" for at, kind in enumerate(_column_types(seed)))
    values = ", ".join(f"coalesce(c{at}, '')" for at in known)
    with duckdb.connect() as connection:
        connection.execute(f"create table seed ({columns})")
        try:
            connection.execute(_COPY, [str(seed.path)])
        except duckdb.Error as error:
            raise _load_failure(seed, error) from None
        loaded = connection.execute(f"select {values} from seed").fetchall()
    for (row, fields), found in zip(seed.records, [*loaded, ()], strict=False):
        for at, value in zip_longest(known, found):
            if value != fields[at]:
                raise seed.fault(
                    f"dbt would misread {fields[at]!r} in the column {seed.header[at]} as {value!r:.60}. "
                    + _quoting_advice(row),
                    row,
                )


def _check_shape(seed: SeedFile) -> None:
    for spelled, name in zip(seed.header, seed.columns, strict=True):
        if spelled != name:
            raise seed.fault(f"dbt knows the column {spelled!r} only as {name!r}. Spell it exactly so.", 1)
        if '"' in name:
            raise seed.fault(f"dbt cannot load the column {name!r}. Take the quote out of its name.", 1)
    filled = {row for row, _ in seed.rows()}
    for row, fields in seed.records:
        if row not in filled:
            raise seed.fault("the row is blank, and dbt would load it as missing values. Delete it.", row)
        if len(fields) != len(seed.header):
            raise seed.fault(
                f"dbt needs {len(seed.header)} values in every row, and this has {len(fields)}. "
                "Add or remove commas at its end.",
                row,
            )


def _column_types(seed: SeedFile) -> list[str]:
    """geoldp's own columns are declared as text. dbt guesses the type of any that the user added."""
    if all(name in seed.layout.columns for name in seed.header):
        return ["varchar"] * len(seed.header)
    from dbt.adapters.duckdb.impl import DuckDBAdapter
    from dbt_common.clients.agate_helper import from_csv

    with warnings.catch_warnings(action="ignore"):  # about unnamed columns, which dbt names itself
        table = from_csv(str(seed.path), [name for name in seed.header if name in seed.layout.columns])
    names = [name.casefold() for name in table.column_names]
    for name in names:
        if names.count(name) > 1:
            raise seed.fault(f"two columns are named {name!r}, apart from case. Rename one.", 1)
    return [DuckDBAdapter.convert_type(table, at) or "varchar" for at in range(len(names))]


def _load_failure(seed: SeedFile, error: duckdb.Error) -> InvalidInput:
    unquoted = re.sub(rb'"[^"]*"', b"", seed.path.read_bytes())
    if len(set(re.findall(rb"\r\n|\r|\n", unquoted))) > 1:
        return seed.fault(
            "some lines end in CRLF (Windows) and some do not, which dbt cannot load. Save the file with one "
            "kind of line ending."
        )
    if column := re.search(r'converting column "c(\d+)"\. (.*)', str(error)):
        name = seed.header[int(column[1])]
        return seed.fault(
            f"dbt guesses a type for your column {name!r} that one of its values does not fit ({column[2]}). "
            "Write its numbers plainly and its dates as 2026-01-31, or delete the column."
        )
    if line := re.search(r"on Line: (\d+)", str(error)):
        return seed.fault(f"dbt cannot load this row. {_quoting_advice(int(line[1]))}", int(line[1]))
    return seed.fault(f"dbt cannot load it ({str(error).splitlines()[0]}). {SAVE_AS}.")


def _quoting_advice(row: int) -> str:
    if row > GUESSED_ROWS:
        return (
            "It guesses the quoting from the top of the file: move this row up under the column names "
            "(the order of rows carries no meaning), with double quotes around the value."
        )
    return "Put double quotes around the value, with no space outside them, and leave an unset value empty."
