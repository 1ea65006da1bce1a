"""Sharpens a map with what related maps lead one to expect, as far as its own estimates bear that out.

The related maps give each cell a share and a variance. Several priors are centred there, which allow for
more and more drift. They are blended with the map's own prior by how well each predicts its estimates.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import expit, ndtr

from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.fit import Fit

# Each prior lets a share s drift with the variance a s + b s^2: as visitors come and go, or in proportion.
_DRIFTS = ((0, 0), (3e-4, 0), (3e-3, 0), (0, 0.03), (0, 0.3))
_USUAL_SWING = 0.45  # of a share
_LEAST_OWN_WEIGHT = 0.01
_STEPS, _STRIDE, _HEAD_START = 60, 10, 0.3
# The log score by which the even map must beat the related ones to get half the weight.
_EVIDENCE_AGAINST = 3.0

# In standard deviations from the outlook: a rise starts to be kept, is kept whole, and is an event.
_RISE, _CLEAR_RISE, EVENT = 2.0, 3.0, 4.0
# Noise hides some real rises. Those that show get a little more, so that on average none is lost.
_LIFT = 0.4  # of the count without history, or of its gap to the estimate if that is less


@dataclass(frozen=True)
class Outlook:
    """What to expect of each cell's share. It must not rest on the estimates that it is applied to."""

    shares: Floats
    variances: Floats
    scatter: Floats  # the part of those that comes from the related maps' disagreeing
    shape_weight: float

    @classmethod
    def of(cls, fit: Fit, scatter: Floats) -> "Outlook":
        rates, widths = fit.grid.rates / fit.estimates.total, np.diff(fit.grid.edges) / fit.estimates.total
        means = np.sum(fit.masses * rates, axis=1)
        variances = np.sum(fit.masses * (rates - means[:, None]) ** 2, axis=1)
        variances += np.sum(fit.masses[:, 1:] * widths**2, axis=1) / 12
        even = fit.even.counts / fit.estimates.total
        means = even + fit.shape_weight * (means - even)
        return cls(np.maximum(means, 1e-12), variances + scatter + 1e-24, scatter, fit.shape_weight)

    def surprises(self, estimates: Estimates) -> Floats:
        """How many standard deviations each estimate lies above this."""
        rates = self.shares * estimates.total
        variances = estimates.variance_around(rates) + self.variances * estimates.total**2
        return np.asarray((estimates.counts - rates) / np.sqrt(variances + 1))

    def steadiness(self, estimates: Estimates) -> Floats:
        """From 1 down to 0 where the related maps disagree widely, as after an event, and are no guide."""
        noise = estimates.variance_around(self.shares * estimates.total) / estimates.total**2
        return np.asarray(1 / (1 + (self.scatter / (noise + (_USUAL_SWING * self.shares) ** 2)) ** 2))


def borrow(fit: Fit, outlook: Outlook) -> Fit:
    likelihood, peaks = fit.grid.scaled_likelihood
    related = _priors(fit, _beside_events(outlook, fit.estimates)) * likelihood
    joint = np.concatenate([related, [fit.masses * np.exp(fit.log_scores - peaks)[:, None]]])
    scores = joint.sum(axis=2) + 1e-100
    weights = _best_weights(scores)
    masses = np.tensordot(weights, joint, 1)

    # Related maps with no shape have nothing to lend, and a map that has turned even wants none.
    related_score = np.log(weights[:-1] @ scores[:-1] / weights[:-1].sum()) + peaks
    is_like_them = expit(2 * (related_score[:-1].sum() - fit.even.log_score + _EVIDENCE_AGAINST))
    trust = outlook.shape_weight * max(fit.shape_weight, float(is_like_them))
    weight = trust + (1 - trust) * fit.shape_weight
    part = outlook.steadiness(fit.estimates)[:, None] * (trust / weight if trust else 0)
    masses = part * masses / masses.sum(axis=1, keepdims=True) + (1 - part) * fit.masses
    return replace(fit, masses=masses, shape_weight=weight)


def borrowed_counts(fit: Fit, outlook: Outlook) -> Floats:
    """A cell that stands out from the outlook shows no less than it would have without it."""
    alone, borrowed = fit.counts(), borrow(fit, outlook)
    rises = np.clip((outlook.surprises(fit.estimates) - _RISE) / (_CLEAR_RISE - _RISE), 0, 1)
    lift = _LIFT * np.clip(fit.estimates.counts - alone, 0, alone)
    kept = alone + outlook.shape_weight * lift
    start = np.minimum(borrowed.counts(), kept)
    return borrowed.counts(floors=np.where(rises > 0, start + rises * (kept - start), 0))


def _beside_events(outlook: Outlook, estimates: Estimates) -> Outlook:
    """What an event takes of the total, all the other cells lose in proportion."""
    is_event = np.abs(outlook.surprises(estimates)) > EVENT
    noise = np.sqrt(estimates.variance_around(estimates.plausible_counts)[is_event].sum() + 1)
    left = max(estimates.total - estimates.counts[is_event].sum(), 0)
    expected = estimates.total * max(1 - outlook.shares[is_event].sum(), 0)
    scale = np.where(is_event, 1, (left + noise) / (expected + noise))
    return replace(outlook, shares=outlook.shares * scale, variances=outlook.variances * scale**2)


def _priors(fit: Fit, outlook: Outlook) -> Floats:
    """Masses on the grid. A share is the cube of a normal, cut at zero: like a gamma, and far quicker."""
    shares, roots = outlook.shares, np.cbrt(fit.grid.edges / fit.estimates.total)
    log_spreads, centres, log_means = _cubed_normals()
    priors = []
    for a, b in _DRIFTS:
        log_spread = np.log(outlook.variances / shares**2 + a / shares + b)
        centre, log_mean = (np.interp(log_spread, log_spreads, known) for known in (centres, log_means))
        below = ndtr(roots * np.cbrt(np.exp(log_mean) / shares)[:, None] - centre[:, None])
        priors.append(np.diff(below, prepend=0))
    return np.array(priors)


@cache
def _cubed_normals() -> tuple[Floats, Floats, Floats]:
    """A table of max(centre + Z, 0)^3: log(variance / mean^2) in rising order, the centre, and log(mean)."""
    centres, z = np.sinh(np.linspace(12, -2.3, 250)), np.linspace(-8, 10, 361)
    chances = np.diff(ndtr(z))
    values = np.maximum(centres[:, None] + (z[1:] + z[:-1]) / 2, 0) ** 3
    means = values @ chances
    return np.log((values / means[:, None] - 1) ** 2 @ chances), centres, np.log(means)


def _best_weights(scores: Floats) -> Floats:
    """Expectation maximization, with long strides: most cells are too quiet to tell the priors apart."""
    weights = np.full(len(scores), 1 / len(scores))
    for _ in range(_STEPS):
        gains = scores @ (1 / (weights @ scores)) + _HEAD_START / weights
        weights *= np.clip(gains / (weights @ gains), 0.93, 1.07) ** _STRIDE
        weights /= weights.sum()
    weights *= 1 - _LEAST_OWN_WEIGHT
    weights[-1] += _LEAST_OWN_WEIGHT
    return weights
