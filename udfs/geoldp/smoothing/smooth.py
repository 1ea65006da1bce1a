"""From one period's estimates to its smoothed map."""

from dataclasses import replace

import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.even import fit_even_map
from geoldp.smoothing.field import OTHER_TYPICAL_SHARE, predict_levels
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.grid import Grid
from geoldp.smoothing.readout import read_out
from geoldp.smoothing.stacking import stack

# The log score by which a shaped map must beat the even one to get half the weight.
_EVIDENCE_FOR_SHAPE = 10.0
_THREADS = ThreadpoolController()


def smooth(geography: Geography, estimates: Estimates) -> Floats:
    """Non-negative counts that sum to the total, in the alphabet's order. Equal inputs give equal counts."""
    smoothed = np.zeros(len(estimates.counts))
    if estimates.total > 0:
        order = np.append(geography.order, len(geography.order))
        # Threads slow matrices this small down, and their number would change the rounding.
        with _THREADS.limit(limits=1):
            smoothed[order] = _smooth_in_order(geography, replace(estimates, counts=estimates.counts[order]))
    return smoothed


def _smooth_in_order(geography: Geography, estimates: Estimates) -> Floats:
    total = estimates.total
    standard_error = float(np.sqrt(estimates.variance(estimates.plausible_counts).mean() + 1))
    grid = Grid.of(estimates, total * np.append(geography.area_shares, OTHER_TYPICAL_SHARE))
    posterior = stack(grid, predict_levels(geography, grid, total, standard_error))
    tops = estimates.expected_counts(grid.edges)
    # The lowest bin reads as exactly empty, unless the estimate speaks against that.
    tops[:, 0] *= grid.log_likelihood[:, 0] < grid.log_likelihood[:, 1] - 1
    shaped = read_out(posterior.masses, np.maximum.accumulate(tops, axis=1), total, standard_error)

    # Any fit finds some shape in pure noise. The map stays even until the reports show that it is not.
    even = fit_even_map(geography, estimates)
    # Leaving one out counts what two neighbours share twice, and the trend only once, so that is added again.
    advantage = posterior.field_log_score - even.log_score + even.trend_score
    weight = expit(2 * (advantage - _EVIDENCE_FOR_SHAPE))
    return np.asarray(total * (weight * _shares(shaped) + (1 - weight) * _shares(even.counts)))


def _shares(counts: Floats) -> Floats:
    mass = counts.sum()
    return counts / mass if mass > 0 else np.full(len(counts), 1 / len(counts))
