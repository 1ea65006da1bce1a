"""One map, fitted to its own estimates. Cells are in the geography's order, with `other` last."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.even import EvenMap, fit_even_map
from geoldp.smoothing.field import OTHER_TYPICAL_SHARE, Prediction, predict_levels
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.grid import Grid
from geoldp.smoothing.readout import read_out
from geoldp.smoothing.stacking import stack

_STEPS = 12
# The log score by which a shaped map must beat the even one to get half the weight.
_EVIDENCE_FOR_SHAPE = 10.0


@dataclass(frozen=True)
class Fit:
    estimates: Estimates
    grid: Grid
    prediction: Prediction
    masses: Floats  # each cell's posterior over the grid's columns, if the map has a shape
    log_scores: Floats  # how well each cell's estimate was predicted
    even: EvenMap
    shape_weight: float  # the even map has the rest

    @classmethod
    def of(
        cls,
        geography: Geography,
        estimates: Estimates,
        steps: int = _STEPS,
        prediction: Prediction | None = None,
    ) -> "Fit":
        """`prediction` saves fitting the field, where that of a like map will do."""
        total = estimates.total
        grid = Grid.of(estimates, total * np.append(geography.area_shares, OTHER_TYPICAL_SHARE))
        prediction = prediction or predict_levels(geography, grid, total, _standard_error(estimates), steps)
        posterior = stack(grid, prediction)
        # Any fit finds some shape in pure noise. The map stays even until the reports show that it is not.
        even = fit_even_map(geography, estimates)
        # Leaving one out counts what two neighbours share twice, and the trend once, so that is added again.
        advantage = posterior.field_log_score - even.log_score + even.trend_score
        weight = float(expit(2 * (advantage - _EVIDENCE_FOR_SHAPE)))
        return cls(estimates, grid, prediction, posterior.masses, posterior.log_scores, even, weight)

    def counts(self, floors: Floats | None = None) -> Floats:
        """Non-negative, and summing to the total."""
        estimates, grid, weight = self.estimates, self.grid, self.shape_weight
        tops = estimates.expected_counts(grid.edges)
        # The lowest bin reads as exactly empty, unless the estimate speaks against that.
        tops[:, 0] *= grid.log_likelihood[:, 0] < grid.log_likelihood[:, 1] - 1
        tops = np.maximum.accumulate(tops, axis=1)
        floors = np.zeros(len(tops)) if floors is None else floors
        shaped = read_out(self.masses, tops, estimates.total, _standard_error(estimates), floors)
        shares = weight * _shares(shaped) + (1 - weight) * _shares(self.even.counts)
        return np.asarray(estimates.total * shares)


def _standard_error(estimates: Estimates) -> float:
    return float(np.sqrt(estimates.variance(estimates.plausible_counts).mean() + 1))


def _shares(counts: Floats) -> Floats:
    mass = counts.sum()
    return counts / mass if mass > 0 else np.full(len(counts), 1 / len(counts))
