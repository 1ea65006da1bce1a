"""The epsilon of a pair of coins, and the pair with the least variance for an epsilon."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING
from fractions import Fraction

from geoldp.device.checks import check_integer, check_number
from geoldp.device.decimals import derived, exact, log_at_least, next_derived_below
from geoldp.device.errors import InvalidInput


def differing_bits(size: int, single_bit: bool, max_ticks: int | None) -> tuple[int, int]:
    """For the two answers furthest apart: how many bits only the one sets, and only the other."""
    if single_bit and max_ticks is not None:
        raise InvalidInput("single_bit and max_ticks exclude each other: a single bit is one yes/no answer.")
    if single_bit and size != 2:
        raise InvalidInput(f"single_bit needs an alphabet of two labels, not of {size:,} cells.")
    if max_ticks is None:
        return (1, 0) if single_bit else (1, 1)
    ticks = check_integer("max_ticks", max_ticks, 2, size)
    return ticks, min(ticks, size - ticks)


@dataclass(frozen=True)
class Coins:
    truth: float
    yes: float

    def __post_init__(self) -> None:
        for coin in ("truth", "yes"):
            value = check_number(f"{coin}_probability", getattr(self, coin))
            if not 0 < value < 1:
                raise InvalidInput(f"{coin}_probability must lie strictly between 0 and 1, not {value:g}.")
            object.__setattr__(self, coin, value)

    @classmethod
    def best(cls, epsilon: float, size: int, differing: tuple[int, int]) -> "Coins":
        """The coins with the least total variance, rounded so that they stay within epsilon."""
        up, down = _best_log_ratios(epsilon, size, *differing)
        # With p / q = e^up and (1 - q) / (1 - p) = e^down, the odds of a yes and of the truth follow.
        yes = derived(math.expm1(down) / (math.expm1(up) + math.expm1(down)))
        truth_odds = yes * math.expm1(up)
        coins = cls(derived(truth_odds / (1 + truth_odds)), yes)
        while coins.exact_epsilon(differing) > exact(epsilon):
            coins = cls(next_derived_below(coins.truth), yes)
        return coins

    @property
    def rates(self) -> tuple[Fraction, Fraction]:
        q = (1 - exact(self.truth)) * exact(self.yes)
        return exact(self.truth) + q, q

    def epsilon(self, differing: tuple[int, int]) -> float:
        """The worst case over all pairs of answers, rounded up to the digits that are stored."""
        return derived(self.exact_epsilon(differing), ROUND_CEILING)

    def exact_epsilon(self, differing: tuple[int, int]) -> Fraction:
        p, q = self.rates
        smaller, larger = sorted([log_at_least(p / q), log_at_least((1 - q) / (1 - p))])
        return differing[0] * larger + differing[1] * smaller


def _best_log_ratios(epsilon: float, size: int, more: int, fewer: int) -> tuple[float, float]:
    """ln(p / q) and ln((1 - q) / (1 - p)), where more * the first + fewer * the second = epsilon.

    Most bits are not true, so the first is never the smaller at the optimum.
    """
    if more == fewer:
        ratio = math.exp(epsilon / more)
        odds = math.sqrt((size - 1 + ratio) / (size - 1 + 1 / ratio))
        down = math.log((1 + odds) / (1 + odds / ratio))
        return epsilon / more - down, down

    def up_for(down: float) -> float:
        return (epsilon - fewer * down) / more

    def variance(down: float) -> float:
        a, b = math.expm1(up_for(down)), math.expm1(down)
        return ((size - 1) * (1 + b) + 1 + a) / (a * b)

    even = epsilon / (more + fewer)
    low, high = 0.0, even
    while high - low > 1e-7 * even:
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (low, right) if variance(left) < variance(right) else (left, high)
    return up_for(high), high
