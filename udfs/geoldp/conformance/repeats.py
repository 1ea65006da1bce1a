"""Runs of reports that come twice. A constant seed gets every rate right, and hides nothing."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from geoldp.conformance.sample import IndexLists, Sample
from geoldp.device.mechanisms import Mechanism
from geoldp.device.mechanisms.base import WeightedMechanism

FALSE_ALARM_RATE = 1e-6
_MULTIPLIER = 0x9E3779B97F4A7C15  # odd, so that it has an inverse modulo 2^64


def telling_length(mechanism: Mechanism, n: int) -> int:
    """How long a run must be for chance not to repeat it among n reports.

    Whatever came before, a report equals a given payload with at most the chance of the likeliest one.
    """
    return math.ceil(math.log(FALSE_ALARM_RATE / (n * n / 2)) / _log_likeliest(mechanism))


def have_same_start(launches: Sequence[Sample], length: int) -> bool:
    """Whether two launches begin with the same true answers, so that one seed would give a telling run."""
    truths = [launch.truths for launch in launches if launch.n >= length]
    starts = {(each.lengths[:length].tobytes(), each.items[each.rows < length].tobytes()) for each in truths}
    return len(starts) < len(truths)


def repeat_faults(payloads: IndexLists, mechanism: Mechanism) -> list[str]:
    n = len(payloads.lengths)
    length = telling_length(mechanism, n)
    if length >= n:
        return []
    runs = _run_hashes(_row_hashes(payloads, mechanism.payload_bound), length)
    _, firsts, kinds = np.unique(runs, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(firsts[kinds] < np.arange(len(runs)))
    if not repeats.size:
        return []
    return [
        f"The {length:,} reports from row {repeats[0] + 1:,} repeat those from row "
        f"{firsts[kinds[repeats[0]]] + 1:,}, so the generator has a constant seed or a short cycle, and its "
        "noise can be undone. Use the system's secure generator, and never seed it."
    ]


def _log_likeliest(mechanism: Mechanism) -> float:
    p, q = mechanism.p, mechanism.q
    if isinstance(mechanism, WeightedMechanism):
        # The payloads that support the true cell share p equally.
        payloads = math.comb(mechanism.payload_bound, mechanism.payload_lengths[0])
        return math.log(p / mechanism.support_shares[0]) - math.log(payloads)
    ticks = mechanism.tick_limit or 1
    never_true = 0 if mechanism.lone_bit is not None else mechanism.size - ticks
    return ticks * math.log(max(p, 1 - p, q, 1 - q)) + never_true * math.log(max(q, 1 - q))


def _row_hashes(payloads: IndexLists, bound: int) -> NDArray[np.uint64]:
    codes = np.random.default_rng(0).integers(2**64, size=bound, dtype=np.uint64)
    hashes = np.zeros(len(payloads.lengths), np.uint64)
    np.add.at(hashes, payloads.rows, codes[payloads.items])
    return hashes


def _run_hashes(rows: NDArray[np.uint64], length: int) -> NDArray[np.uint64]:
    """A polynomial hash, modulo 2^64, of the run that starts at each row."""
    powers, inverses = (
        np.full(len(rows), factor, np.uint64).cumprod()
        for factor in (_MULTIPLIER, pow(_MULTIPLIER, -1, 2**64))
    )
    sums = np.insert((rows * powers).cumsum(), 0, 0)
    runs: NDArray[np.uint64] = (sums[length:] - sums[:-length]) * inverses[: len(rows) - length + 1]
    return runs
