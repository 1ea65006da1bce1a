"""The error of a protocol's estimates, before any report exists. Everything here is a share of the total."""

import math
from bisect import bisect_left
from statistics import NormalDist

import numpy as np

from geoldp.device.protocol import Protocol

POWER = 0.8
_Z_POWER = NormalDist().inv_cdf(POWER)
_NORMAL_FROM_SPREAD = 1000


def largest_variance(protocol: Protocol) -> float:
    """n times the variance of a cell's share, at the true share where that is largest."""
    p, q = protocol.p, protocol.q
    slope, unsampled = (1 - p - q) / (p - q), 1 - protocol.sample_rate
    shares = [0.0, 1.0]
    if abs(slope) < unsampled:
        shares.append((1 + slope / unsampled) / 2)
    return protocol.mechanism.rare_variance + max(slope * f + unsampled * f * (1 - f) for f in shares)


def planned_variance(protocol: Protocol) -> float:
    """The same for a rare cell. Of two cells at least one is common, so there the worst case counts."""
    return largest_variance(protocol) if protocol.size == 2 else protocol.mechanism.rare_variance


def detectable_share(
    protocol: Protocol, reports: int, false_discovery_rate: float, floor: float
) -> float | None:
    """The least true share at which a lone hot spot is released with 80% power; None if none would be.

    With every other cell empty, Benjamini-Hochberg asks for a p-value under the rate divided by the number of
    cells.
    """
    n, p, q = reports, protocol.p, protocol.q
    significant = critical_count(n, q, false_discovery_rate / protocol.size)
    needed = max(significant, math.ceil(n * q + floor * (p - q)))

    def is_found(count: int) -> bool:
        spread = math.sqrt(count * p * (1 - p) + (n - count) * q * (1 - q))
        return count * p + (n - count) * q - _Z_POWER * spread >= needed - 0.5

    count = bisect_left(range(n + 1), True, key=is_found)
    return count / n if count <= n else None


def critical_count(n: int, q: float, level: float) -> int:
    """The least y that Binomial(n, q) reaches with a chance of at most `level`.

    Summed exactly unless the spread is large, as an empty cell may expect very few reports. Importing scipy
    for this would take longer than the plan itself.
    """
    mean, spread = n * q, math.sqrt(n * q * (1 - q))
    if spread > _NORMAL_FROM_SPREAD:
        return math.ceil(mean + 0.5 - NormalDist().inv_cdf(level) * spread)
    reach = 12 * spread + 50
    counts = np.arange(max(int(mean - reach), 0), min(int(mean + reach), n) + 1)
    steps = np.log((n - counts[:-1]) / counts[1:] * (q / (1 - q)))
    log_weights = np.concatenate([[0.0], np.cumsum(steps)])
    tails = np.cumsum(np.exp(log_weights - log_weights.max())[::-1])
    return int(counts[0] + np.count_nonzero(tails > level * tails[-1]))
