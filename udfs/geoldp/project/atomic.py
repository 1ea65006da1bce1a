"""Writing a file whole or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from geoldp.device.errors import GeoldpError


class DiskFull(GeoldpError, OSError):
    """A file could not be written for lack of space, and is as it was."""


@contextmanager
def naming_a_full_disk(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise DiskFull(
            f"The disk has no room for {path} ({error.strerror}), so it was left as it was. "
            "Free some space, and run the command again."
        ) from None


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A place to write that replaces `path` on success. It is hidden, so `geoldp load` passes over it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".geoldp-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        yield draft
        draft.replace(path)


def write_atomically(path: Path, text: str) -> None:
    """Readers, and a crash, see the old file or the new one. The caller holds the project's lock."""
    path = path.resolve()  # a seed may be a link into a shared folder
    with naming_a_full_disk(path), draft_of(path) as draft, draft.open("wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)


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
