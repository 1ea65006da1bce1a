"""Progress on standard error for loads that take more than a few seconds."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from geoldp.files.engine import Connection

QUIET_SECONDS = 3.0
TICK_SECONDS = 0.25
LOG_SECONDS = 10.0


class Progress:
    """Counts bytes on disk. A thread asks DuckDB how far the running statement is."""

    def __init__(self, connection: Connection, files: Sequence[Path]) -> None:
        self._connection = connection
        self._sizes = {path: path.stat().st_size if path.is_file() else 0 for path in files}
        self._finished_bytes = 0
        self._file_bytes = 0
        self._statement: tuple[int, int] | None = None
        self._stop = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Progress":
        self._connection.execute("set enable_progress_bar = true; set enable_progress_bar_print = false")
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._watcher.join()

    @contextmanager
    def file(self, path: Path) -> Iterator[None]:
        self._file_bytes = self._sizes[path]
        try:
            yield
        finally:
            self._statement = None
            self._finished_bytes += self._file_bytes

    def statement(self, place: int, n_statements: int) -> None:
        """The next statement is this one of those that insert the current file."""
        self._statement = place, n_statements

    def _watch(self) -> None:
        if self._stop.wait(QUIET_SECONDS):
            return
        if not sys.stderr.isatty():
            # A scheduler's log gets whole lines, and few of them.
            for percent in self._percents(LOG_SECONDS):
                print(f"Loading: {percent}%", file=sys.stderr, flush=True)
            return
        with tqdm(total=100, leave=False, miniters=0, bar_format="Loading: {n}% |{bar}| {remaining}") as bar:
            for percent in self._percents(TICK_SECONDS):
                bar.update(max(percent - bar.n, 0))

    def _percents(self, every_seconds: float) -> Iterator[int]:
        total = max(sum(self._sizes.values()), 1)
        while not self._stop.is_set():
            done = float(self._finished_bytes)
            if statement := self._statement:
                share = max(self._connection.query_progress(), 0) / 100
                done += self._file_bytes * (statement[0] + share) / statement[1]
            yield int(100 * done / total)
            self._stop.wait(every_seconds)
