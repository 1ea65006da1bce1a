"""One period's unbiased estimates, and how likely they are under a proposed map."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# At a very high epsilon the variance rounds to zero, and the likelihood divides by it.
_LEAST_VARIANCE = 1e-9


@dataclass(frozen=True)
class Estimates:
    """`counts` has one value a cell, `other` last. Its variance is a quadratic in the cell's true count."""

    counts: Floats
    total: float
    variance_constant: float
    variance_linear: float
    variance_quadratic: float = 0.0

    @classmethod
    def of_fresh_reports(cls, support_counts: ArrayLike, n: int, p: float, q: float) -> "Estimates":
        """For callers outside the models, which carry the variance of memoized and sampled reports too."""
        counts = (np.asarray(support_counts, dtype=float) - n * q) / (p - q)
        return cls(counts, float(n), n * q * (1 - q) / (p - q) ** 2, (1 - p - q) / (p - q))

    def variance(self, true_counts: Floats) -> Floats:
        slope = self.variance_linear + self.variance_quadratic * np.clip(true_counts, 0, self.total)
        return np.maximum(self.variance_constant + slope * true_counts, _LEAST_VARIANCE)

    def variance_around(self, rates: Floats) -> Floats:
        """Of the estimates around these rates: the noise, and the true counts' own chance."""
        return self.variance(rates) + rates

    @property
    def plausible_counts(self) -> Floats:
        return np.clip(self.counts, 0, self.total)

    def log_likelihood(self, rates: Floats) -> Floats:
        """Up to a constant, for a row of candidate rates a cell. A true count is Poisson around its rate.

        This is the quasi-likelihood of a variance that is linear between the rate and the estimate. It is
        normal where many reports support a cell and Poisson where few do. A normal one would take a single
        false report at a high epsilon for proof of a visit.
        """
        counts = self.counts[:, None]
        at_rate = self.variance_around(rates)
        ratio = np.maximum(self.variance_around(counts), _LEAST_VARIANCE) / at_rate
        excess = ratio - 1
        is_level = np.abs(excess) < 1e-4
        bend = (ratio * np.log(ratio) - excess) / np.where(is_level, 1, excess) ** 2
        return -((counts - rates) ** 2) / at_rate * np.where(is_level, 0.5, bend)

    def expected_counts(self, rates: Floats) -> Floats:
        """The true counts to expect at these rates: the rate under heavy noise, the estimate under none."""
        noise = self.variance(rates)
        return rates * np.maximum(self.counts[:, None] + noise, 0) / (rates + noise)
