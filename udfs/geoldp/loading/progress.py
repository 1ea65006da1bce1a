"""Progress on loads that take more than a few seconds."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from geoldp.files.engine import Connection

EVERY_SECONDS = 5.0


@contextmanager
def watched(
    connection: Connection, files: Sequence[Path], tell: Callable[[str], None]
) -> Iterator[Iterator[Path]]:
    """The files in turn. Meanwhile a thread tells which one is being read, and how far DuckDB is with it."""
    place, stop = 0, threading.Event()

    def in_turn() -> Iterator[Path]:
        nonlocal place
        for path in files:
            place += 1
            yield path

    def watch() -> None:
        while not stop.wait(EVERY_SECONDS):
            percent = connection.query_progress()
            tell(f"Loading file {place:,} of {len(files):,}" + (f": {percent:.0f}%" if percent > 0 else ""))

    connection.execute("set enable_progress_bar = true; set enable_progress_bar_print = false")
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield in_turn()
    finally:
        stop.set()
        watcher.join()
