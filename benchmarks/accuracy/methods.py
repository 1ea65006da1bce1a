"""The methods that run in this process: geoldp's two, and two that neither library has.

Base-Cut and PowerNS are from Wang et al. (NDSS 2020). Both take an empty cell's variance for every cell.
"""

from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

from benchmarks.accuracy.trials import Trial
from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.slices import nearest_with_total
from geoldp.smoothing.smooth import smooth

SMOOTHED, CONSISTENT = "geoldp smoothed", "geoldp consistent"
BASE_CUT, POWER_NS = "Base-Cut", "PowerNS"
_FALSE_CELLS = 2  # how many empty cells Base-Cut expects to let through
_BINS_AN_ERROR, _REACH = 8, 8


def method_shares(trials: list[Trial]) -> dict[str, list[Floats]]:
    geography_of = cache(Geography.of)
    methods = {
        SMOOTHED: lambda trial: smooth(geography_of(trial.protocol.alphabets[0].cells), trial.estimates),
        CONSISTENT: lambda trial: nearest_with_total(trial.estimates.counts, trial.n),
        BASE_CUT: lambda trial: base_cut(trial.estimates),
        POWER_NS: lambda trial: power_ns(trial.estimates),
    }
    return {name: [method(trial) / trial.n for trial in trials] for name, method in methods.items()}


def base_cut(estimates: Estimates) -> Floats:
    threshold = ndtri(1 - _FALSE_CELLS / len(estimates.counts)) * np.sqrt(estimates.variance_constant)
    return np.where(estimates.counts < threshold, 0, estimates.counts)


def power_ns(estimates: Estimates) -> Floats:
    """Each cell's posterior mean under a power law, and then the nearest map with the right total."""
    error = np.sqrt(estimates.variance_constant)
    width = max(int(error / _BINS_AN_ERROR), 1)
    chances, counts = _power_law(int(estimates.total), len(estimates.counts), width)
    reach = int(_REACH * error / width) + 1
    bins = (estimates.plausible_counts // width).astype(int)[:, None] + np.arange(-reach, reach + 1)
    exists = (bins >= 0) & (bins < len(counts))
    bins = np.clip(bins, 0, len(counts) - 1)
    weights = (
        exists * chances[bins] * np.exp(-(((estimates.counts[:, None] - counts[bins]) / error) ** 2) / 2)
    )
    return nearest_with_total(np.average(counts[bins], axis=1, weights=weights), estimates.total)


@cache
def _power_law(total: int, size: int, width: int) -> tuple[Floats, Floats]:
    """The law on 1 to `total` whose mean is the average cell's count, in bins: their chances and means."""
    counts = np.arange(1.0, total + 1)
    power = brentq(lambda power: np.average(counts, weights=counts**-power) - total / size, 0, 20, xtol=1e-6)
    chances, bins = counts**-power, np.arange(total) // width
    return np.bincount(bins, chances), np.bincount(bins, chances * counts) / np.bincount(bins, chances)
