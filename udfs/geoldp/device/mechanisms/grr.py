"""Generalized randomized response: the true index, or one of the others. Best for small alphabets."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from geoldp.device.mechanisms.base import Indices, WeightedMechanism
from geoldp.device.randomness import RandomSource


@dataclass(frozen=True)
class Grr(WeightedMechanism):
    name = "grr"
    payload = "value"

    @property
    def support_shares(self) -> tuple[Fraction, Fraction]:
        return Fraction(1, self.size), Fraction(0)

    def _draw(self, indices: Indices, source: RandomSource) -> Indices:
        return keep_or_replace(indices, self.keep, self.size, source)


def keep_or_replace(indices: Indices, keep: Fraction, size: int, source: RandomSource) -> Indices:
    """Keeps each index with probability `keep`, and otherwise draws any index, itself included."""
    return np.where(source.bernoulli(keep, len(indices)), indices, source.below(size, len(indices)))
