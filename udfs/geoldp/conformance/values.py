"""What to count in reports of one integer."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from geoldp.conformance.counts import Counts
from geoldp.conformance.sample import Sample, payload_bound
from geoldp.device.mechanisms import Mechanism, Pgr

_BLOCKS = 8
_TRUTHS_ON_THEIR_OWN = 32
_MAX_TRUTHS_BY_VALUES = 10_000_000


def value_counts(sample: Sample, mechanism: Mechanism) -> Iterator[Counts]:
    """The first family is the rate p."""
    truths, values = sample.truths.items, sample.payloads.items
    bound = payload_bound(mechanism)
    digits = mechanism.digits(np.arange(bound)) if isinstance(mechanism, Pgr) else np.empty((0, 0))

    def supports(cells: NDArray[np.int64], sent: NDArray[np.int64] | slice) -> NDArray[np.bool_]:
        if isinstance(mechanism, Pgr):
            return np.asarray((digits[:, cells] * digits[:, sent]).sum(axis=0) % mechanism.prime == 0)
        return np.asarray(cells == np.arange(bound)[sent])

    supported = supports(truths, values)
    totals = np.bincount(truths)
    yield Counts("Reports that support their true cell", supported.sum(), sample.n, mechanism.p)
    yield Counts("Reports from cell {} that support it", np.bincount(truths, supported), totals, mechanism.p)

    if not isinstance(mechanism, Pgr):
        steps = np.bincount((values - truths) % bound, minlength=bound)[1:]
        yield Counts("Lies {} above the true index", steps, sample.n, mechanism.q, np.arange(1, bound))

    busiest = np.argsort(-totals, kind="stable")[
        : min(int(np.count_nonzero(totals)), _MAX_TRUTHS_BY_VALUES // bound)
    ]
    expected = np.zeros(bound)
    for rank, cell in enumerate(busiest):
        inside = supports(np.array([cell]), slice(None))
        rates = np.where(inside, mechanism.p / inside.sum(), (1 - mechanism.p) / (~inside).sum())
        expected += totals[cell] * rates
        if rank < _TRUTHS_ON_THEIR_OWN:
            sent = np.bincount(values[truths == cell], minlength=bound)
            yield Counts(f"Reports from cell {cell} with value {{}}", sent, totals[cell], rates)

    sent = np.bincount(values[np.isin(truths, busiest)], minlength=bound)
    n = sent.sum()
    yield Counts("Reports with value {}", sent, n, expected / n)
    # A slight lean towards low values, as from modulo bias, shows only when values are pooled.
    ends = np.unique(np.arange(1, _BLOCKS) * (bound - 1) // _BLOCKS)
    yield Counts("Reports with a value up to {}", sent.cumsum()[ends], n, expected.cumsum()[ends] / n, ends)
