"""Counts whose distribution the protocol fixes, and their exact tests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import beta, binom


@dataclass(frozen=True)
class Counts:
    """A family of binomial counts. `what` describes one of them, with {} for its label.

    Where the trials' rates differ, `rates` holds their mean: the binomial then has the heavier
    tails (Hoeffding), so the test errs towards passing a correct client.
    """

    what: str
    hits: ArrayLike
    trials: ArrayLike
    rates: ArrayLike
    labels: ArrayLike | None = None

    def fault(self, false_alarm_rate: float) -> str | None:
        """The least likely count, if a correct client would give it this rarely over the whole family."""
        hits, trials, rates = np.broadcast_arrays(*map(np.atleast_1d, (self.hits, self.trials, self.rates)))
        if not hits.size:
            return None
        rates = rates.clip(0, 1)
        # A count within one standard deviation of its mean is never rare, and most counts are.
        far = np.flatnonzero((hits - trials * rates) ** 2 > trials * rates * (1 - rates))
        tails = np.ones(hits.size)
        tails[far] = np.minimum(
            binom.cdf(hits[far], trials[far], rates[far]), binom.sf(hits[far] - 1, trials[far], rates[far])
        )
        worst = int(tails.argmin())
        if 2 * tails[worst] * hits.size > false_alarm_rate:
            return None
        label = worst if self.labels is None else np.asarray(self.labels)[worst].tolist()
        return (
            f"{self.what.format(label)}: {hits[worst]:,.0f} of {trials[worst]:,.0f}, "
            f"where about {trials[worst] * rates[worst]:,.1f} are expected."
        )

    def rate(self, miss_rate: float) -> tuple[float, float, float]:
        """The pooled rate, between the ends of its Clopper-Pearson interval."""
        hits, trials = float(np.sum(self.hits)), float(np.sum(self.trials))
        low = beta.ppf(miss_rate / 2, hits, trials - hits + 1) if hits else 0.0
        high = beta.isf(miss_rate / 2, hits + 1, trials - hits) if hits < trials else 1.0
        return low, hits / trials if trials else np.nan, high
