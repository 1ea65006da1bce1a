"""Replacing a DuckDB file in one step."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def database_draft(database: Path) -> Iterator[Path]:
    """A place for a database that replaces this one on success. It must be checkpointed and closed by then.

    The name is fixed, so that the next run removes what a killed one left.
    """
    draft = database.with_name(f"{database.name}.draft")
    _remove(draft)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if database.exists():
            shutil.copymode(database, draft)
        # A log left by someone who wrote to the old file would be replayed into the new one.
        log_of(database).unlink(missing_ok=True)
        draft.replace(database)
    finally:
        _remove(draft)


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _remove(database: Path) -> None:
    database.unlink(missing_ok=True)
    log_of(database).unlink(missing_ok=True)
