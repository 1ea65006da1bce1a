"""Sealing and opening on every core. An envelope's key exchange dwarfs all other work on it.

The workers import this module, so it imports little.
"""

import hashlib
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from geoldp.device.envelope import ENVELOPE_BYTES, SUITE

Result = TypeVar("Result")
Starmap = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterable[Any]]

ENVELOPES_A_JOB = 5000


def on_all_cores(work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
    """As `itertools.starmap`, reading only a few jobs ahead."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = iter(jobs)
    first = list(islice(jobs, 3))
    if len(first) < 3 or cores == 1:  # starting processes would take longer than the work
        yield from (work(*job) for job in chain(first, jobs))
        return
    # Not a fork, which would copy the locks of DuckDB's threads.
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _follow_parent) as pool:
        running: deque[Future[Result]] = deque()
        for job in chain(first, jobs):
            running.append(pool.submit(work, *job))
            if len(running) > 2 * cores:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def open_envelopes(
    texts: list[str | None], private_key: bytes, info: bytes
) -> list[tuple[int, bytes] | None]:
    """Each envelope's value and report id, or None where it does not open.

    The id lets the warehouse count an envelope once. It is keyed, so that the shuffler, who knows whose
    envelope each was, could not find a sender's report in the warehouse.
    """
    key = X25519PrivateKey.from_private_bytes(private_key)

    def opened(text: str | None) -> tuple[int, bytes] | None:
        try:
            envelope = bytes.fromhex(text or "")
            if len(envelope) != ENVELOPE_BYTES:
                return None
            value = int.from_bytes(SUITE.decrypt(envelope, key, info))
        except (InvalidTag, ValueError):
            return None
        return value, hashlib.blake2b(envelope, digest_size=16, key=private_key, person=b"report_id").digest()

    return [opened(text) for text in texts]


def _follow_parent() -> None:
    """The parent handles Ctrl-C. If it is killed, no worker may live on with the private key."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
