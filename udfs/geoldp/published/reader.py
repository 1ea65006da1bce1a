"""Opens a published file for reading, with a message for each way in which that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from geoldp.device.errors import InvalidInput
from geoldp.files.engine import Connection, first_line
from geoldp.project import ProjectBusy


@contextmanager
def open_published(published: Path) -> Iterator[Connection]:
    if not published.is_file():
        raise InvalidInput(f"There is no {published}. Run `geoldp build` first.")
    try:
        with duckdb.connect(str(published.absolute()), read_only=True) as connection:
            connection.execute("set enable_progress_bar = false")
            yield connection
    except duckdb.Error as error:
        if "Could not set lock" in str(error) or "used by another process" in str(error):
            raise ProjectBusy(
                f"Another program has {published} open for writing. "
                "Close that client, or make it open the file read-only, and try again."
            ) from None
        raise InvalidInput(
            f"{published} cannot be read ({first_line(error)}). Run `geoldp build` to write it again."
        ) from None
