"""Reading named columns from Parquet, CSV, TSV or JSON Lines, gzipped or not."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from geoldp.files.engine import connect
from geoldp.files.source import ROW_NUMBER, open_source


def read_table(path: Path | str, *, required: Sequence[str], optional: Sequence[str] = ()) -> pa.Table:
    """The columns under the names asked for, in the file's row order; absent optional ones are left out.

    Text files give strings and Parquet keeps its types. Strings are trimmed, and an empty one is null.
    """
    with connect() as connection, open_source(connection, Path(path), [*required, *optional]) as source:
        columns = source.find(required, optional)
        if not columns:
            raise source.lacks(" or ".join(optional))
        # Numbered in SQL, where two names that differ only in case would collide.
        query = source.select({f"column_{place}": column for place, column in enumerate(columns.values())})
        table = connection.sql(query).to_arrow_table()
    return table.drop_columns(ROW_NUMBER).rename_columns(list(columns))


def column_names(path: Path | str, *, expected: Sequence[str]) -> list[str]:
    """The names as the file spells them. The expected ones tell the header from a title above it."""
    with connect() as connection, open_source(connection, Path(path), expected) as source:
        return [column.name for column in source.columns]
