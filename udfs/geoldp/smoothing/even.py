"""The map without geography or peaks: nearly the same density, or count, everywhere."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.geography import Geography

_CHANCE_SCATTER = 3.5  # in standard errors of the mean squared residual
_MOST_SCATTER = 0.35  # as a fraction of the density; the field describes anything rougher
_EVIDENCE_FOR_OTHER = 6.5


@dataclass(frozen=True)
class EvenMap:
    counts: Floats
    log_score: float  # of the hexagons' estimates
    trend_score: float  # what a density that rises toward the middle would add to that


def fit_even_map(geography: Geography, estimates: Estimates) -> EvenMap:
    """Cells move toward their own estimates only as far as those scatter beyond chance."""
    rates = _even_rates(geography, estimates)
    log_likelihood = estimates.log_likelihood(rates[:, None])[:-1, 0]
    hexagons = rates[:-1]
    signal = hexagons**2 / estimates.variance_around(hexagons)
    excess = -2 * log_likelihood.sum() - len(hexagons)
    is_scattered = excess > _CHANCE_SCATTER * np.sqrt(2 * len(hexagons))
    scatter = min(excess / max(signal.sum(), 1e-100), _MOST_SCATTER**2) if is_scattered else 0
    trust = 1 / (1 + scatter * signal)
    slopes = geography.centrality * signal * trust
    rise = float(slopes @ (estimates.counts[:-1] / np.maximum(hexagons, 1e-100) - 1))
    trend_score = max(rise, 0) ** 2 / max(float(slopes @ geography.centrality), 1e-100) / 2
    rates[:-1] = np.maximum(trust * hexagons + (1 - trust) * estimates.counts[:-1], 0)
    log_score = trust @ log_likelihood + np.log(trust).sum() / 2
    return EvenMap(estimates.expected_counts(rates[:, None])[:, 0], float(log_score), float(trend_score))


def _even_rates(geography: Geography, estimates: Estimates) -> Floats:
    """`other` counts as one more average cell, unless its estimate rules that out."""
    size = len(estimates.counts)
    average = estimates.total / size
    misfit = -estimates.log_likelihood(np.full((size, 1), average))[-1, 0]
    other = average + expit(3 * (misfit - _EVIDENCE_FOR_OTHER)) * (estimates.plausible_counts[-1] - average)
    inside = max(estimates.total - other, 0)
    # Whoever mixed resolutions may have put the small cells where the people are. The reports decide.
    by_area = np.append(inside * geography.area_shares, other)
    by_cell = np.append(np.full(size - 1, inside / (size - 1)), other)
    scores = estimates.log_likelihood(np.column_stack([by_area, by_cell])).sum(axis=0)
    return np.asarray(by_cell + expit(scores[0] - scores[1]) * (by_area - by_cell))
