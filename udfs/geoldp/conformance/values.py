"""What to count in reports of one integer."""

from collections.abc import Iterator

import numpy as np

from geoldp.conformance.counts import Counts
from geoldp.conformance.sample import Sample
from geoldp.device.mechanisms import Mechanism

_RANGES = 8
_TRUTHS_ON_THEIR_OWN = 32
_MAX_TRUTHS_BY_VALUES = 10_000_000


def value_counts(sample: Sample, mechanism: Mechanism) -> Iterator[Counts]:
    """The first family is the rate p."""
    truths, values = sample.truths.items, sample.payloads.items
    bound = mechanism.payload_bound
    supported = mechanism.supports(truths, values)
    totals = np.bincount(truths)
    yield Counts("Reports that support their true cell", supported.sum(), sample.n, mechanism.p)
    yield Counts("Reports from cell {} that support it", np.bincount(truths, supported), totals, mechanism.p)

    cells = np.arange(mechanism.size)
    if bound == mechanism.size and mechanism.supports(cells, cells).all():  # a value names a cell
        steps = np.bincount((values - truths) % bound, minlength=bound)[1:]
        yield Counts("Lies {} above the true index", steps, sample.n, mechanism.q, np.arange(1, bound))

    busiest = np.argsort(-totals, kind="stable")[
        : min(int(np.count_nonzero(totals)), _MAX_TRUTHS_BY_VALUES // bound)
    ]
    expected = np.zeros(bound)
    for rank, cell in enumerate(busiest):
        inside = mechanism.supports(np.array([cell]), np.arange(bound))
        rates = np.where(inside, mechanism.p / inside.sum(), (1 - mechanism.p) / (~inside).sum())
        expected += totals[cell] * rates
        if rank < _TRUTHS_ON_THEIR_OWN:
            sent = np.bincount(values[truths == cell], minlength=bound)
            yield Counts(f"Reports from cell {cell} with value {{}}", sent, totals[cell], rates)

    sent = np.bincount(values[np.isin(truths, busiest)], minlength=bound)
    n = sent.sum()
    yield Counts("Reports with value {}", sent, n, expected / n)
    # A slight lean towards low values, as from modulo bias, shows only when values are pooled.
    ends = np.unique(np.arange(1, _RANGES) * (bound - 1) // _RANGES)
    yield Counts("Reports with a value up to {}", sent.cumsum()[ends], n, expected.cumsum()[ends] / n, ends)
