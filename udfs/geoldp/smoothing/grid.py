"""Each cell's candidate rates, with their likelihood, and the sums over them that the fit needs.

The field lives on the scale of *levels*: a power of the density that is close to its logarithm, but reaches
zero at a finite level. So water and fields are truly empty, and peaks are not quite as wild as log-normal.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr

from geoldp.smoothing.estimates import Estimates, Floats

_POWER = 0.18
_BINS = 28
_WINDOW = 5.5  # standard errors on each side of the estimate
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


def to_level(density: Floats) -> Floats:
    """An average density is at level 0."""
    return np.asarray((density**_POWER - 1) / _POWER)


@dataclass(frozen=True)
class Moments:
    """Each cell's posterior under a normal prior on its level. Derivatives are by that prior's mean."""

    score: Floats  # of the log evidence
    information: Floats  # minus its second derivative
    rate: Floats
    rate_variance: Floats
    rate_slope: Floats


@dataclass(frozen=True)
class Grid:
    """A row a cell. Column 0 stands for every rate below `edges[:, 0]` and counts as empty."""

    edges: Floats
    edge_levels: Floats
    rates: Floats
    log_likelihood: Floats
    _centres: Floats
    _log_weights: Floats
    _powers: Floats

    @classmethod
    def of(cls, estimates: Estimates, average_rates: Floats) -> "Grid":
        """Bins are even in the logarithm below one standard error, and even in the rate above it."""
        counts = estimates.plausible_counts[:, None]
        average = average_rates[:, None]
        error = np.sqrt(estimates.variance_around(counts) + 1)
        # All the cells together must hold next to nothing at this rate.
        negligible = np.minimum(0.02 * average, 0.3 * error / np.sqrt(len(counts)))
        low = np.maximum(counts - _WINDOW * error, negligible) / error
        high = np.minimum(counts + _WINDOW * error, estimates.total + 2 * np.sqrt(estimates.total)) / error
        first, last = (end + np.log(-np.expm1(-end)) for end in (low, high))
        edges = error * np.logaddexp(0, first + (last - first) * np.linspace(0, 1, _BINS + 1))

        edge_levels = to_level(edges / average)
        levels = (edge_levels[:, 1:] + edge_levels[:, :-1]) / 2
        rates = np.hstack([np.zeros_like(counts), average * (1 + _POWER * levels) ** (1 / _POWER)])
        log_likelihood = estimates.log_likelihood(rates)
        # Powers are taken about each row's middle, since a sharp likelihood would otherwise cancel them.
        centres = np.stack([levels[:, _BINS // 2], counts[:, 0]])
        level, rate = levels - centres[0, :, None], rates[:, 1:] - counts
        powers = np.stack([np.ones_like(level), level, level**2, rate, rate**2, level * rate])
        log_weights = log_likelihood[:, 1:] + np.log(np.diff(edge_levels)) - _LOG_ROOT_TWO_PI
        return cls(edges, edge_levels, rates, log_likelihood, centres, log_weights, powers)

    @cached_property
    def scaled_likelihood(self) -> tuple[Floats, Floats]:
        """The likelihood over its largest value in each row, and the logarithms of those values."""
        peaks = self.log_likelihood.max(axis=1)
        return np.exp(np.maximum(self.log_likelihood - peaks[:, None], -200)), peaks

    def prior_masses(self, means: Floats, variances: Floats) -> Floats:
        """The probability of each column under a normal level."""
        below = ndtr((self.edge_levels - means[:, None]) / np.sqrt(variances)[:, None])
        return np.diff(below, prepend=0)

    def moments(self, means: Floats, variances: Floats, tilt: float) -> Moments:
        """The posterior under a normal level, with each rate made less likely by e^(-tilt * rate)."""
        level_centre, rate_centre = self._centres
        spread, offset = np.sqrt(variances), level_centre - means
        exponent = self._powers[1] + offset[:, None]
        exponent *= exponent * (-0.5 / variances)[:, None]
        exponent += self._log_weights - tilt * self._powers[3]
        cut = (self.edge_levels[:, 0] - means) / spread
        log_at_zero = self.log_likelihood[:, 0] + tilt * rate_centre + np.log(spread)
        log_empty = log_at_zero + log_ndtr(cut)
        peak = np.maximum(exponent.max(axis=1), log_empty)
        exponent -= peak[:, None]
        # The floor keeps subnormal numbers, which are slow, out of the sums.
        sums = np.einsum("kij,ij->ki", self._powers, np.exp(np.maximum(exponent, -200)))
        empty = np.exp(log_empty - peak)
        evidence = sums[0] + empty
        filled, level, level_squared, rate, rate_squared, level_rate = sums / evidence
        empty /= evidence
        at_cut = np.exp(log_at_zero - peak - cut**2 / 2 - _LOG_ROOT_TWO_PI) / evidence / spread

        score = (level + offset * filled) / variances - at_cut
        squared_distance = level_squared + offset * (2 * level + offset * filled)
        curvature = (squared_distance / variances - filled) / variances - cut * at_cut / spread
        excess = rate - rate_centre * empty
        rate_slope = (level_rate + offset * rate) / variances + rate_centre * at_cut - excess * score
        return Moments(
            score=score,
            information=score**2 - curvature,
            rate=rate_centre + excess,
            rate_variance=np.maximum(rate_squared + rate_centre**2 * empty - excess**2, 0),
            rate_slope=np.maximum(rate_slope, 0),
        )
