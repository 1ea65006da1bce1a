"""Progress of long work, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

TERMINAL_SECONDS = 0.5
# A scheduler's log gets whole lines, and none from quick work.
LOG_SECONDS = 15.0
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress(verb: str) -> Iterator[Callable[[str], None]]:
    """A function to tell what is being done. From its first call on, that is shown at intervals."""
    doing, started, stop = "", time.monotonic(), threading.Event()
    on_terminal = sys.stderr.isatty()

    def show() -> None:
        while not stop.wait(TERMINAL_SECONDS if on_terminal else LOG_SECONDS):
            line = f"{verb}: {doing} ({time.monotonic() - started:.0f} s)"
            click.echo(_ERASE_LINE + line if on_terminal else line, nl=not on_terminal, err=True)

    watcher, first_call = threading.Thread(target=show, daemon=True), threading.Lock()

    def status(text: str) -> None:
        nonlocal doing
        doing = text
        if first_call.acquire(blocking=False):
            watcher.start()

    try:
        yield status
    finally:
        stop.set()
        if watcher.is_alive():
            watcher.join()
        if on_terminal:
            click.echo(_ERASE_LINE, nl=False, err=True)
