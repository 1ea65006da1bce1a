"""What to count in reports that list set bits."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import binom

from geoldp.conformance.counts import Counts
from geoldp.conformance.sample import IndexLists, Sample
from geoldp.device.mechanisms import Mechanism

_PAIRED_CELLS = 96
_TRUTHS_ON_THEIR_OWN = 32
_QUANTILES = np.array([0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999])


def single_bit_counts(sample: Sample, mechanism: Mechanism) -> Iterator[Counts]:
    """The rates p and q."""
    is_yes, says_yes = (lists.items == mechanism.lone_bit for lists in (sample.truths, sample.payloads))
    yield Counts("True yes answers sent as yes", says_yes[is_yes].sum(), is_yes.sum(), mechanism.p)
    yield Counts("True no answers sent as yes", says_yes[~is_yes].sum(), (~is_yes).sum(), mechanism.q)


def bit_counts(sample: Sample, mechanism: Mechanism) -> Iterator[Counts]:
    """The first family is the rate p, and for independent bits the second is q."""
    n, size, p, q = sample.n, mechanism.size, mechanism.p, mechanism.q
    truths, sent = _matrix(sample.truths, size), _matrix(sample.payloads, size)
    kept = truths.multiply(sent)
    noise = sent - kept
    totals = truths.sum(axis=0)
    yield Counts("True cells' bits that are set", kept.sum(), totals.sum(), p)
    if mechanism.has_independent_bits:
        yield Counts("Other cells' bits that are set", noise.sum(), n * size - totals.sum(), q)
        yield from _independence_counts(truths, kept, noise, q)
    yield Counts("Reports from cell {} with its bit set", kept.sum(axis=0), totals, p)
    yield Counts("Reports from elsewhere with bit {} set", noise.sum(axis=0), n - totals, q)
    yield _pair_counts(truths, noise, mechanism.pair_rate)

    for cell in np.argsort(-totals, kind="stable")[
        : min(int(np.count_nonzero(totals)), _TRUTHS_ON_THEIR_OWN)
    ]:
        rows = sample.truths.rows[sample.truths.items == cell]
        trials = len(rows) - truths[rows].sum(axis=0)
        yield Counts(f"Reports from cell {cell} with bit {{}} set", noise[rows].sum(axis=0), trials, q)
    if (sample.truths.lengths == 1).all():
        steps = (sample.payloads.items - sample.truths.items[sample.payloads.rows]) % size
        hits = np.bincount(steps, minlength=size)[1:]
        yield Counts("Reports with the bit {} above the true one set", hits, n, q, np.arange(1, size))


def _independence_counts(truths: csr_array, kept: csr_array, noise: csr_array, q: float) -> Iterator[Counts]:
    others, noisy = truths.shape[1] - truths.sum(axis=1), noise.sum(axis=1)
    for rows, state in ((kept.sum(axis=1) > 0, "a"), (kept.sum(axis=1) == 0, "no")):
        yield Counts(f"Other bits set beside {state} true bit", noisy[rows].sum(), others[rows].sum(), q)
    # Bits that move together spread the number of set bits more, or less, than independent ones.
    widths, reports = np.unique(others, return_counts=True)
    limits = np.unique(binom.ppf(_QUANTILES, widths[-1], q)).astype(np.int64)
    rates = binom.cdf(limits[:, None], widths, q) @ reports / len(noisy)
    hits = (noisy <= limits[:, None]).sum(axis=1)
    yield Counts("Reports with at most {} other bits set", hits, len(noisy), rates, limits)


def _pair_counts(truths: csr_array, noise: csr_array, rate: float) -> Counts:
    n, size = truths.shape
    ends = np.r_[: _PAIRED_CELLS // 2, -_PAIRED_CELLS // 2 : 0]
    cells = np.unique(ends % size)
    first, second = np.triu_indices(len(cells), 1)
    both_true, both_set = ((rows[:, cells].T @ rows[:, cells]).toarray() for rows in (truths, noise))
    true = both_true.diagonal()
    neither_true = n - true[first] - true[second] + both_true[first, second]
    labels = np.column_stack([cells[first], cells[second]])
    return Counts("Reports with both of the bits {} set", both_set[first, second], neither_true, rate, labels)


def _matrix(lists: IndexLists, size: int) -> csr_array:
    starts = np.r_[0, lists.lengths.cumsum()]
    return csr_array((np.ones(len(lists.items), np.int64), lists.items, starts), (len(lists.lengths), size))
