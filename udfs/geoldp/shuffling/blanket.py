"""An upper bound on delta, at any epsilon, for a shuffled batch of n grr reports from different devices.

Balle, Bell, Gascon and Nissim, "The Privacy Blanket of the Shuffle Model", CRYPTO 2019.

Whatever a device's cell, it sends each cell with probability q for no reason at all, and such reports hide a
device that moves from one cell to another. Let each of n reports fall in the first cell with probability q,
in the second with q, and in the d - 2 others with (d - 2) q. With S in the two cells, S / 2 + D of them in
the first, C in the others, E = e^(local epsilon) and t = e^epsilon:

    delta <= (E - 1)(t + 1) / n * mean of max(0, D - x)
    where x = (t - 1) / ((E - 1)(t + 1)) * W,  and  W = S (E + 1) / 2 + C

The sum over D is exact. S and C are summed in bins, and each bin counts as its worst member, so that every
shortcut raises the result.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_LOG_TAIL = 60  # each tail that is left out has a probability under e^-60
_MAX_BINS_OF_S = 600
_MAX_PAIRS_OF_BINS = 50_000
_FINEST_BIN = 1e-4  # as a share of the count
_ROUNDING = 1 + 1e-9


class Blanket:
    def __init__(self, size: int, crowd: int, local_epsilon: float) -> None:
        self.crowd, self.local_epsilon = crowd, local_epsilon
        odds = math.exp(local_epsilon)
        q = 1 / (odds + size - 1)
        other_rate = (size - 2) / (odds + size - 3)  # given that a report is in neither of the two cells

        counts = _likely(crowd, 2 * q)
        starts = _bin_starts(counts, _MAX_BINS_OF_S, scale=2 * q * crowd) - counts[0]
        chances = np.add.reduceat(binom.pmf(counts, crowd, 2 * q), starts)
        fewest, most = counts[starts], counts[np.r_[starts[1:], len(counts)] - 1]
        # A smaller W and a wider D both raise the mean, and a larger S leaves fewer reports for C.
        rests = crowd - most
        others = np.arange(_likely(rests[-1], other_rate)[0], _likely(rests[0], other_rate)[-1] + 1)
        edges = np.unique(np.r_[0, _bin_starts(others, _MAX_PAIRS_OF_BINS // len(starts), scale=crowd)])
        below = binom.cdf(edges - 1, rests[:, None], other_rate)
        self._chances = chances[:, None] * np.diff(below, append=1).clip(0)
        self._weights = fewest[:, None] * (odds + 1) / 2 + edges
        self._excesses = [_mean_excess(int(count)) for count in most]
        # Two tails of S and one of D are left out, and no outcome adds more than E.
        self._allowance = 3 * math.exp(local_epsilon - _LOG_TAIL)

    def delta(self, epsilon: float) -> float:
        if epsilon >= self.local_epsilon:
            return 0.0
        slope = math.expm1(self.local_epsilon) * (math.exp(epsilon) + 1)
        thresholds = math.expm1(epsilon) / slope * self._weights
        rows = zip(self._chances, thresholds, self._excesses, strict=True)
        mean = sum(chances @ np.interp(x, *excess) for chances, x, excess in rows)
        return min(float(slope * mean / self.crowd * _ROUNDING + self._allowance), 1.0)


def _likely(n: int, rate: float) -> Integers:
    """The values of a binomial count, but for tails that Bernstein's inequality puts under e^-60."""
    reach = math.sqrt(2 * n * rate * (1 - rate) * _LOG_TAIL) + 2 * _LOG_TAIL / 3
    return np.arange(max(math.floor(n * rate - reach), 0), min(math.ceil(n * rate + reach), n) + 1)


def _bin_starts(counts: Integers, most_bins: int, scale: float) -> Integers:
    return counts[:: max(math.ceil(len(counts) / most_bins), int(_FINEST_BIN * scale))]


def _mean_excess(n: int) -> tuple[Floats, Floats]:
    """The corners of x -> mean of max(0, D - x), where D is the heads in n fair tosses less n / 2."""
    heads = np.arange(n // 2, _likely(n, 0.5)[-1] + 1)
    above = np.cumsum(binom.pmf(heads[:0:-1], n, 0.5))
    return heads - n / 2, np.r_[np.cumsum(above)[::-1], 0.0]
