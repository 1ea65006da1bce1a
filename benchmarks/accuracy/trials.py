"""Draws what the server would count. A million reports of 1,300 indices each are too many to draw whole."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from benchmarks.accuracy.cities import TrueMap
from geoldp.device.mechanisms import Grr
from geoldp.device.protocol import Protocol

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


def draw_trials(maps: list[TrueMap], seeds: int) -> list[Trial]:
    trials = []
    for true_map, epsilon in product(maps, EPSILONS):
        protocol = subset_protocol(true_map, epsilon)
        for n, seed in product(REPORTS, range(seeds)):
            rng = np.random.default_rng([protocol.size, epsilon, n, seed])
            counts = rng.multinomial(n, true_map.shares)
            subset = subset_support(rng, protocol, counts)
            trials.append(Trial(protocol, n, counts, subset, _grr_support(rng, epsilon, counts)))
    return trials


def subset_protocol(true_map: TrueMap, epsilon: int) -> Protocol:
    alphabet = true_map.alphabet
    return Protocol.create(
        f"{alphabet.id}_epsilon_{epsilon}", [alphabet], mechanism="subset", epsilon=epsilon
    )


def subset_support(rng: np.random.Generator, protocol: Protocol, true_counts: Counts) -> Counts:
    """Each cell's exact binomials, then the surplus spread evenly, since every report supports k cells."""
    n = true_counts.sum()
    support = rng.binomial(true_counts, protocol.p) + rng.binomial(n - true_counts, protocol.q)
    each, rest = divmod(support.sum() - n * int(protocol.parameters["subset_size"]), protocol.size)
    return support - each - (rng.permutation(protocol.size) < rest)


def _grr_support(rng: np.random.Generator, epsilon: int, true_counts: Counts) -> Counts:
    grr = Grr(epsilon, len(true_counts))
    kept = rng.binomial(true_counts, grr.p - grr.q)
    return kept + rng.multinomial(true_counts.sum() - kept.sum(), np.full(grr.size, 1 / grr.size))
