"""Reading named columns from Parquet, CSV, TSV or JSON Lines, gzipped or not."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from geoldp.files.engine import connect
from geoldp.files.source import open_source


def read_table(path: Path | str, *, required: Sequence[str], optional: Sequence[str] = ()) -> pa.Table:
    """The columns under the names asked for, in the file's row order; absent optional ones are left out."""
    with connect() as connection, open_source(connection, Path(path), [*required, *optional]) as source:
        return source.read(required, optional)


def column_names(path: Path | str, *, expected: Sequence[str]) -> list[str]:
    """The names as the file spells them. The expected ones tell the header from a title above it."""
    with connect() as connection, open_source(connection, Path(path), expected) as source:
        return [column.name for column in source.columns]
