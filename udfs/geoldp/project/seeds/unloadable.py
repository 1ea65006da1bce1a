"""Explains a seed that geoldp can read and dbt cannot, before dbt says so in its own words."""

import re

from geoldp.project.seeds.seed_file import SeedFile

_ONE_DIALECT = (
    "Use one kind of line ending, and put double quotes around a value that holds a comma, a quote or an "
    "apostrophe. dbt guesses the quoting from the top of the file, so in a long one move this row up."
)


def check_loadable(seed: SeedFile) -> None:
    if not seed.path.exists():
        raise seed.fault(
            "the file is missing. Restore it from version control, or make it with the one line "
            f"{','.join(seed.layout.required)}"
        )
    for spelled, name in zip(seed.header, seed.columns, strict=True):
        if spelled != name:
            raise seed.fault(f"dbt knows the column {spelled!r} only as {name!r}. Spell it exactly so.", 1)
    for row, fields in seed.records:
        if len(fields) != len(seed.header):
            raise seed.fault(f"dbt needs {len(seed.header)} values in every row. Add or remove commas.", row)
    if re.search(rb"[\"'#\r]", seed.path.read_bytes()):
        _check_guessed_dialect(seed)


def _check_guessed_dialect(seed: SeedFile) -> None:
    """dbt cannot tell DuckDB a seed's quoting or line ends."""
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
