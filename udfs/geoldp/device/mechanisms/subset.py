"""Subset selection: a fixed number of distinct cells. No mechanism has a lower total variance.

Ye and Barg, "Optimal Schemes for Discrete Distribution Estimation under Locally Differential Privacy",
IEEE Transactions on Information Theory 2018.

Privacy: a subset has the weight e^epsilon if it holds the true cell, and 1 if not. Every cell lies in equally
many subsets, so the weights have the same sum for every answer, and no ratio exceeds e^epsilon.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from geoldp.device.checks import check_integer
from geoldp.device.mechanisms.base import Bits, Indices, WeightedMechanism
from geoldp.device.randomness import RandomSource


@dataclass(frozen=True)
class Subset(WeightedMechanism):
    name = "subset"
    payload = "bits"

    subset_size: int

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("subset_size", self.subset_size, 1, self.size - 1)

    @classmethod
    def best(cls, epsilon: float, size: int) -> "Subset":
        ideal = size / (math.exp(epsilon) + 1)
        candidates = [cls(epsilon, size, max(1, k)) for k in (math.floor(ideal), math.ceil(ideal))]
        return min(candidates, key=lambda candidate: candidate.total_variance)

    @property
    def support_shares(self) -> tuple[Fraction, Fraction]:
        one = Fraction(self.subset_size, self.size)
        return one, one * Fraction(self.subset_size - 1, self.size - 1)

    @property
    def pair_rate(self) -> float:
        k = self.subset_size
        return (k - 1) * (k - 2 * self.p) / ((self.size - 1) * (self.size - 2)) if k > 1 else 0.0

    @property
    def payload_lengths(self) -> range:
        return range(self.subset_size, self.subset_size + 1)

    def _draw(self, indices: Indices, source: RandomSource) -> Bits:
        n = len(indices)
        members = self._uniform_members(n, source)
        bits = np.zeros(n * self.size, np.bool_)
        bits[members] = True
        # Swapping a random member for the true cell gives a uniform subset of those that hold it.
        true_bits = np.arange(n) * self.size + indices
        rows = np.flatnonzero(source.bernoulli(self.keep, n) & ~bits[true_bits])
        bits[members[rows * self.subset_size + source.below(self.subset_size, len(rows))]] = False
        bits[true_bits[rows]] = True
        return bits.reshape(n, self.size)

    def _uniform_members(self, n: int, source: RandomSource) -> Indices:
        """The members of n uniform subsets, as flat positions in an (n, size) array.

        Floyd's algorithm: for each top from size - k to size - 1, draw a cell up to top, and take
        top itself if that cell is taken. Here all steps draw at once, and clashes are settled after.
        """
        k = self.subset_size
        tops = np.tile(np.arange(self.size - k, self.size), n)
        cells = source.below(tops + 1, n * k)
        row_starts = np.repeat(np.arange(n) * self.size, k)
        members = row_starts + cells
        steps = np.arange(n * k, dtype=np.int32)
        first_step = np.full(n * self.size, n * k, np.int32)
        np.minimum.at(first_step, members, steps)
        clashes = np.flatnonzero(first_step[members] < steps)
        while clashes.size:
            members[clashes] = row_starts[clashes] + tops[clashes]
            # The first step that drew one of these tops now finds it taken.
            later = first_step[members[clashes]]
            clashes = later[(later > clashes) & (later < n * k)]
        return members
