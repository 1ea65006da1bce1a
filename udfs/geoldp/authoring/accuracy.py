"""The error of a protocol's estimates, before any report exists. Everything here is a share of the total."""

import math
from bisect import bisect_left
from statistics import NormalDist

from geoldp.device.protocol import Protocol

POWER = 0.8
_Z_POWER = NormalDist().inv_cdf(POWER)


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
    cells. That threshold comes from the exact binomial, as an empty cell may expect very few reports.
    """
    from scipy.special import betainc  # a third of the command's start-up, so only when needed

    n, p, q = reports, protocol.p, protocol.q
    level = false_discovery_rate / protocol.size
    significant = bisect_left(range(n + 1), True, lo=1, key=lambda y: betainc(y, n - y + 1, q) <= level)
    needed = max(significant, math.ceil(n * q + floor * protocol.sample_rate * (p - q)))

    def is_found(count: int) -> bool:
        spread = math.sqrt(count * p * (1 - p) + (n - count) * q * (1 - q))
        return count * p + (n - count) * q - _Z_POWER * spread >= needed - 0.5

    count = bisect_left(range(n + 1), True, key=is_found)
    return count / n if count <= n else None
