"""Generalized randomized response: the true index, or one of the others. Best for small alphabets.

Kairouz, Bonawitz and Ramage, "Discrete Distribution Estimation under Local Privacy", ICML 2016 (as k-RR).

Privacy: with E = e^epsilon, an index is sent with probability E / (E + d - 1) when it is true, and
1 / (E + d - 1) when it is not. Those are the only two probabilities, so no ratio exceeds E.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from geoldp.device.mechanisms.base import Indices, WeightedMechanism
from geoldp.device.randomness import RandomSource


@dataclass(frozen=True)
class Grr(WeightedMechanism):
    name = "grr"
    payload = "value"
    is_memoizable = True

    @property
    def support_shares(self) -> tuple[Fraction, Fraction]:
        return Fraction(1, self.size), Fraction(0)

    def _draw(self, indices: Indices, source: RandomSource) -> Indices:
        return keep_or_replace(indices, self.keep, self.size, source)


def keep_or_replace(indices: Indices, keep: Fraction, size: int, source: RandomSource) -> Indices:
    """Keeps each index with probability `keep`, and otherwise draws any index, itself included."""
    return np.where(source.bernoulli(keep, len(indices)), indices, source.below(size, len(indices)))
