"""A progress bar on standard error for loads that take more than a few seconds."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from geoldp.files.engine import Connection

QUIET_SECONDS = 3.0
TICK_SECONDS = 0.25
LOG_SECONDS = 15.0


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
        with tqdm(
            desc="Loading",
            total=sum(self._sizes.values()),
            unit="B",
            unit_scale=True,
            leave=False,
            delay=QUIET_SECONDS,
            miniters=0,
            mininterval=TICK_SECONDS if sys.stderr.isatty() else LOG_SECONDS,
        ) as bar:
            while not self._stop.wait(TICK_SECONDS):
                done = self._finished_bytes
                if statement := self._statement:
                    share = max(self._connection.query_progress(), 0) / 100
                    done += int(self._file_bytes * (statement[0] + share) / statement[1])
                bar.update(max(done - bar.n, 0))
