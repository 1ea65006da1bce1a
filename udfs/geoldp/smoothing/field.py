"""Predicts each cell's level from all the other cells, by expectation propagation.

    level = trend + field + own term

The trend is linear in a cell's centrality and size. The field is Gaussian, and penalizes differences between
neighbours. The own term is independent. Expectation propagation stands in for each cell's likelihood with a
normal *site*, and adjusts the sites in turn with the trend, the two variances, and a *tilt* that makes the
rates sum to the total. Nothing is drawn at random.
"""

from dataclasses import dataclass

import numpy as np

from geoldp.smoothing.estimates import Floats
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.grid import Grid, Moments

_DAMPING = 0.8

# Weak priors, which matter only where the reports say little. The two variances are log-normal.
_FIELD_VARIANCE, _FIELD_VARIANCE_WEIGHT = 6.0, 4.0
_OWN_VARIANCE, _OWN_VARIANCE_WEIGHT = 0.6, 2.0
_LEAST_OWN_VARIANCE = 0.1  # a narrower prior would fall between the grid's bins
_TREND_MEANS = np.array([0.0, 0.5, 0.0])  # constant, centrality, smallness
_TREND_PRECISIONS = np.array([10.0, 1.5, 0.5]) ** -2
# `other` has no neighbours and no area: it may hold anything from nothing to nearly everything.
OTHER_TYPICAL_SHARE = 0.01
_OTHER_VARIANCE = 25.0


@dataclass(frozen=True)
class Prediction:
    """Each cell's level given the other cells' estimates, `other` last."""

    means: Floats
    variances: Floats


def predict_levels(
    geography: Geography, grid: Grid, total: float, standard_error: float, steps: int
) -> Prediction:
    fit = _Fit(geography, total, standard_error)
    for step in range(steps):
        prediction = fit.prediction()
        moments = grid.moments(prediction.means, prediction.variances, fit.tilt)
        fit.update_sites(moments)
        if step >= 2:
            fit.update_variances(moments)
        fit.update_field(moments)
    fit.remove_echo(moments)
    return fit.prediction()


class _Fit:
    """The state between steps. A cell's *cavity* is its trend and field with its own site left out."""

    def __init__(self, geography: Geography, total: float, standard_error: float) -> None:
        self.precision, self.total, self.standard_error = geography.precision, total, standard_error
        size = len(geography.order)
        smallness = -np.log(geography.area_shares * size)
        self.features = np.column_stack([np.ones(size), geography.centrality, smallness - smallness.mean()])
        self.field_variance, self.own_variance, self.tilt = _FIELD_VARIANCE, _OWN_VARIANCE, 0.0
        self.site_precisions, self.site_pulls, self.field = np.zeros((3, size))
        self.cavity_variances = geography.prior_variances * self.field_variance
        self.trend = _TREND_MEANS.copy()
        self.trend[0] = -min(self.cavity_variances.mean() + self.own_variance, 6) / 2
        self.cavity_means = self.features @ self.trend

    def prediction(self) -> Prediction:
        variances = np.append(self.cavity_variances + self.own_variance, _OTHER_VARIANCE)
        return Prediction(np.append(self.cavity_means, 0), variances)

    def update_sites(self, moments: Moments) -> None:
        """A site that would widen its cavity could break the solve, so it only moves the mean."""
        score, information, variances = moments.score[:-1], moments.information[:-1], self.cavity_variances
        precisions = np.maximum(information, 0) / np.maximum(1 - variances * information, 0.02)
        pulls = precisions * (self.cavity_means + variances * score) + score
        self.site_precisions += _DAMPING * (precisions - self.site_precisions)
        self.site_pulls += _DAMPING * (pulls - self.site_pulls)

    def update_variances(self, moments: Moments) -> None:
        """A scoring step on each variance's logarithm, from the variation seen and the variation expected."""
        score, information = moments.score[:-1], moments.information[:-1]
        roughness = self.field @ (self.precision.whole @ self.field) / self.field_variance
        learned = self.site_precisions * self.cavity_variances
        self.field_variance *= _variance_step(
            gradient=roughness - information @ self.cavity_variances,
            curvature=(roughness + np.sum(learned / (1 + learned))) / 2,
            prior_ratio=self.field_variance / _FIELD_VARIANCE,
            prior_weight=_FIELD_VARIANCE_WEIGHT,
        )
        self.own_variance *= _variance_step(
            gradient=self.own_variance * (score @ score - information.sum()),
            curvature=self.own_variance * (score @ score + np.abs(information).sum()) / 2,
            prior_ratio=self.own_variance / _OWN_VARIANCE,
            prior_weight=_OWN_VARIANCE_WEIGHT,
        )
        self.own_variance = max(self.own_variance, _LEAST_OWN_VARIANCE)

    def update_field(self, moments: Moments) -> None:
        """Solves for the field, with one Newton step on the trend and the tilt together.

        Each matrix holds a quantity in column 0, then its slopes by the trend's terms and by the tilt.
        """
        sites, rate_slopes = self.site_precisions[:, None], moments.rate_slope[:-1]
        trend = np.column_stack([self.features @ self.trend, self.features, np.zeros(len(sites))])
        pulls = -sites * trend
        pulls[:, 0] += self.site_pulls
        pulls[:, -1] = -rate_slopes
        field, variances = self.precision.solve(self.site_precisions * self.field_variance, pulls)
        field *= self.field_variance
        variances *= self.field_variance
        self.cavity_variances = variances / np.maximum(1 - self.site_precisions * variances, 1e-9)
        scores = pulls - sites * field
        cavity_means = trend + field - self.cavity_variances[:, None] * scores

        # Two conditions: the trend is the most probable one, and the expected rates sum to the total.
        conditions = np.vstack([self.features.T @ scores, rate_slopes @ cavity_means])
        conditions[:-1, 0] -= _TREND_PRECISIONS * (self.trend - _TREND_MEANS)
        conditions[:-1, 1:-1] -= np.diag(_TREND_PRECISIONS)
        expected = max(moments.rate.sum(), 1e-6 * self.total)
        conditions[-1, 0] += expected * np.log(expected / self.total) - rate_slopes @ self.cavity_means
        conditions[-1, -1] -= moments.rate_variance.sum() + 1e-6 * self.total
        step = np.linalg.solve(conditions[:, 1:], -conditions[:, 0])
        step /= max(1, np.abs(step[:-1]).max(), abs(step[-1]) * self.standard_error / 0.3)
        # A larger tilt would push posteriors out of the grid's windows.
        limit = 1 / self.standard_error
        step[-1] = min(max(self.tilt + step[-1], -limit), limit) - self.tilt

        self.trend += step[:-1]
        self.tilt += step[-1]
        self.site_pulls -= rate_slopes * step[-1]
        self.cavity_means = cavity_means[:, 0] + cavity_means[:, 1:] @ step
        self.field = field[:, 0] + field[:, 1:] @ step

    def remove_echo(self, moments: Moments) -> None:
        """Takes out what a cell's own estimate still adds to its cavity, by way of its neighbours.

        Sites that should widen the field were kept from it, so the solve understates that echo. To first
        order it misses as much variance as those sites would remove if their sign were turned.
        """
        widening = np.maximum(-moments.information[:-1], 0)
        sites = self.site_precisions + widening / (1 + widening * self.cavity_variances)
        _, variances = self.precision.solve(sites * self.field_variance, sites[:, None])
        variances *= self.field_variance
        missed = self.cavity_variances - variances / np.maximum(1 - sites * variances, 1e-9)
        self.cavity_means -= missed * moments.score[:-1]


def _variance_step(gradient: float, curvature: float, prior_ratio: float, prior_weight: float) -> float:
    step = 0.7 * (gradient - prior_weight * np.log(prior_ratio)) / (curvature + prior_weight)
    return float(np.exp(min(max(step, -0.4), 0.4)))
