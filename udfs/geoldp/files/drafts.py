"""Writing a file so that it appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A place to write that replaces `path` on success. It is hidden, so `geoldp load` passes over it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".geoldp-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        yield draft
        draft.replace(path)
