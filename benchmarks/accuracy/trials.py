"""Draws what the server would count. A million reports of 1,300 indices each are too many to draw whole."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from benchmarks.accuracy.cities import TrueMap
from geoldp.device.mechanisms import Grr, Mechanism
from geoldp.device.protocol import Protocol
from geoldp.smoothing.estimates import Estimates, Floats

EPSILONS = (1, 2, 3)
REPORTS = (10**4, 10**5, 10**6)

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Trial:
    protocol: Protocol
    n: int
    true_counts: Counts
    subset_support: Counts
    grr_support: Counts

    @property
    def estimates(self) -> Estimates:
        return Estimates.of_fresh_reports(self.subset_support, self.n, self.protocol.p, self.protocol.q)


def draw_trials(maps: list[TrueMap], seeds: int) -> list[Trial]:
    trials = []
    for true_map, epsilon in product(maps, EPSILONS):
        protocol = _subset_protocol(true_map, epsilon)
        for n, seed in product(REPORTS, range(seeds)):
            rng = np.random.default_rng([protocol.size, epsilon, n, seed])
            counts = rng.multinomial(n, true_map.shares)
            subset = _subset_support(rng, protocol.mechanism, counts)
            grr = _grr_support(rng, Grr(epsilon, protocol.size), counts)
            trials.append(Trial(protocol, n, counts, subset, grr))
    return trials


def collect(
    rng: np.random.Generator, mechanism: Mechanism, shares: Floats, n: int
) -> tuple[Counts, Estimates]:
    """The true counts of n reports under `subset` or `grr`, and their estimates."""
    counts = rng.multinomial(n, shares)
    support = {"subset": _subset_support, "grr": _grr_support}[mechanism.name](rng, mechanism, counts)
    return counts, Estimates.of_fresh_reports(support, n, mechanism.p, mechanism.q)


def _subset_protocol(true_map: TrueMap, epsilon: int) -> Protocol:
    alphabet = true_map.alphabet
    return Protocol.create(
        f"{alphabet.id}_epsilon_{epsilon}", [alphabet], mechanism="subset", epsilon=epsilon
    )


def _subset_support(rng: np.random.Generator, subset: Mechanism, true_counts: Counts) -> Counts:
    """Each cell's exact binomials, then the surplus spread evenly, since every report supports k cells."""
    n = true_counts.sum()
    support = rng.binomial(true_counts, subset.p) + rng.binomial(n - true_counts, subset.q)
    each, rest = divmod(support.sum() - n * subset.subset_size, subset.size)
    return support - each - (rng.permutation(subset.size) < rest)


def _grr_support(rng: np.random.Generator, grr: Mechanism, true_counts: Counts) -> Counts:
    kept = rng.binomial(true_counts, grr.p - grr.q)
    return kept + rng.multinomial(true_counts.sum() - kept.sum(), np.full(grr.size, 1 / grr.size))
