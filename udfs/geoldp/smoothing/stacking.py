"""Blends the field's prediction with other priors, by how well each predicts cells that it has not seen."""

from dataclasses import dataclass

import numpy as np

from geoldp.smoothing.estimates import Floats
from geoldp.smoothing.field import Prediction
from geoldp.smoothing.grid import Grid, to_level

_STEPS = 100
_FIELD_HEAD_START = 3.0  # in cells
_OTHER_IS_EMPTY = 0.2


@dataclass(frozen=True)
class Posterior:
    masses: Floats  # over the grid's columns
    log_scores: Floats  # how well the blend predicted each cell's estimate
    field_log_score: float  # how well the field alone predicted each hexagon's estimate from the others'


def stack(grid: Grid, prediction: Prediction) -> Posterior:
    priors = _priors(grid, prediction)
    likelihood, peaks = grid.scaled_likelihood
    scores = np.einsum("kij,ij->ki", priors[:, :-1], likelihood[:-1]) + 1e-100

    head_start = np.zeros(len(priors))
    head_start[0] = _FIELD_HEAD_START
    weights = np.where(head_start > 0, 1, 0.03)
    for _ in range(_STEPS):
        weights = weights * (scores @ (1 / (weights @ scores))) + head_start
    prior = np.tensordot(weights / weights.sum(), priors, 1)
    prior[-1] = (1 - _OTHER_IS_EMPTY) * priors[0, -1] + _OTHER_IS_EMPTY * priors[1, -1]
    # The floor lets the estimate speak alone where every prior rules it out.
    masses = (prior + 1e-30) * likelihood
    score = np.sum(np.log(scores[0]) + peaks[:-1])
    evidence = masses.sum(axis=1)
    return Posterior(masses / evidence[:, None], np.log(evidence) + peaks, float(score))


def _priors(grid: Grid, prediction: Prediction) -> Floats:
    """The field's comes first and the empty cell second."""
    means, variances = prediction.means, prediction.variances
    empty = np.zeros_like(grid.rates)
    empty[:, 0] = 1
    # Sharper than the field, for smooth cities, and wider, for lone venues.
    around_the_field = [(means + variances / 3, variances / 4), (means, variances + 6)]
    # Without geography: densities from the average up to everything in one cell.
    ones = np.ones(len(means))
    levels = to_level(np.geomspace(0.3, len(means), 6))
    anywhere = [
        (level * ones, (gap / 2) ** 2 * ones) for level, gap in zip(levels, np.gradient(levels), strict=True)
    ]
    others = [grid.prior_masses(*normal) for normal in around_the_field + anywhere]
    return np.stack([grid.prior_masses(means, variances), empty, *others])
