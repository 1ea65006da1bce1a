"""Several maps' estimates as one, and how far each cell differs between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from geoldp.smoothing.estimates import Estimates, Floats

_CHANCE_SCATTER = 4.0  # in standard errors of a cell's mean squared residual


@dataclass(frozen=True)
class Pool:
    estimates: Estimates
    # The variance of each cell's share between the maps, beyond chance. It keeps an event from echoing.
    scatter: Floats

    @classmethod
    def of(cls, maps: Sequence[Estimates], relevance: ArrayLike = 1.0) -> "Pool":
        """Each map counts by its relevance and its precision. Their noise must be independent."""
        totals = np.array([one.total for one in maps])
        averages = totals / len(maps[0].counts)
        noise = np.array([one.variance_around(mean) for one, mean in zip(maps, averages, strict=True)])
        weights = np.asarray(relevance) * totals / noise
        # At this scale the pooled counts vary by chance as counts of fresh reports would.
        weights *= (weights @ totals) / (weights**2 @ totals)
        total = float(weights @ totals)
        parts = weights * totals / total
        pooled = Estimates(
            weights @ np.array([one.counts for one in maps]),
            total,
            float(weights**2 @ [one.variance_constant for one in maps]),
            float(weights * parts @ [one.variance_linear for one in maps]),
            float(parts**2 @ [one.variance_quadratic for one in maps]),
        )
        return cls(pooled, _scatter(maps, parts, pooled))


def _scatter(maps: Sequence[Estimates], parts: Floats, pooled: Estimates) -> Floats:
    shares, plausible = pooled.counts / pooled.total, pooled.plausible_counts / pooled.total
    seen = parts @ np.array([(one.counts / one.total - shares) ** 2 for one in maps])
    noise = np.array([one.variance_around(plausible * one.total) / one.total**2 for one in maps])
    chance = parts * (1 - parts)
    excess = seen - chance @ noise - _CHANCE_SCATTER * np.sqrt(2 * chance**2 @ noise**2)
    return np.asarray(np.maximum(excess, 0))
