"""What every mechanism offers, and the two families that they fall into.

A report *supports* some cells. It supports the device's own cell with probability p, and any
other given cell with probability q. The server needs no more than that to debias the counts.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from geoldp.device.alphabet import MAX_CELLS
from geoldp.device.checks import (
    MAX_EPSILON,
    as_bit_rows,
    as_indices,
    check_epsilon,
    check_integer,
    require_all,
)
from geoldp.device.decimals import exp_at_most
from geoldp.device.errors import InvalidInput
from geoldp.device.randomness import RandomSource

Indices = NDArray[np.int64]
Bits = NDArray[np.bool_]
Rates = NDArray[np.float64]
Reports = NDArray[Any]

MAX_BITS_A_CALL = 4_000_000_000
# Large enough to spread the cost of a call, and small enough to keep working arrays at a few megabytes.
_VALUES_A_CHUNK = 2**15
_BITS_A_CHUNK = 2**20


def check_size(size: object) -> int:
    return check_integer("The alphabet size", size, 2, MAX_CELLS)


@dataclass(frozen=True)
class Mechanism(ABC):
    name: ClassVar[str]
    payload: ClassVar[Literal["value", "bits"]]
    max_epsilon: ClassVar[float] = MAX_EPSILON
    is_memoizable: ClassVar[bool] = False
    has_independent_bits: ClassVar[bool] = False

    epsilon: float
    size: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", check_epsilon("epsilon", self.epsilon))
        object.__setattr__(self, "size", check_size(self.size))

    @classmethod
    def best(cls, epsilon: float, size: int) -> Self:
        """With any parameters of its own chosen for the least total variance."""
        return cls(epsilon, size)

    @property
    @abstractmethod
    def rates(self) -> tuple[Fraction, Fraction]:
        """The exact p and q of the sampler."""

    @property
    def p(self) -> float:
        return float(self.rates[0])

    @property
    def q(self) -> float:
        return float(self.rates[1])

    @property
    def pair_rate(self) -> float:
        """The chance that a payload lists two given cells, when the device is in neither."""
        return self.q**2 if self.has_independent_bits else 0.0

    @abstractmethod
    def epsilon_at(self, p: Rates, q: Rates) -> Rates:
        """The epsilon that a sampler of this kind would have with these rates."""

    @property
    def payload_bound(self) -> int:
        """Every integer in a payload is below this."""
        return self.size

    @property
    def payload_lengths(self) -> range:
        """How many integers a payload may hold."""
        return range(1, 2) if self.payload == "value" else range(self.size + 1)

    @property
    def tick_limit(self) -> int | None:
        """The most cells in an answer, where an answer is a set of cells."""
        return None

    @property
    def lone_bit(self) -> int | None:
        """The cell of yes, where a single bit stands for both of two cells."""
        return None

    def supports(self, cells: Indices, values: Indices) -> Bits:
        """Whether each integer of a payload supports the cell beside it."""
        return np.asarray(cells == values)

    @property
    def rare_variance(self) -> float:
        """What one report adds to the variance of an empty cell's count."""
        return self.q * (1 - self.q) / (self.p - self.q) ** 2

    @property
    def total_variance(self) -> float:
        """What one report adds to the variances of all cells together."""
        return self.size * self.rare_variance + (1 - self.p - self.q) / (self.p - self.q)

    @property
    def report_bytes(self) -> int:
        """The mean size of a payload, with each integer in the fewest whole bytes."""
        return math.ceil((self.p + (self.size - 1) * self.q) * bytes_for(self.size) - 1e-9)

    def randomize(self, indices: Any, source: RandomSource) -> Reports:
        """One report for each true index: (n,) integers, or (n, size) booleans for a `bits` payload."""
        return self.in_chunks(self._draw, as_indices(indices, self.size), source)

    def check_ticks(self, answers: Any) -> Bits:
        rows, limit = as_bit_rows("Ticked answers", answers, self.size), self.tick_limit or 1
        ticks = rows.sum(axis=1)
        require_all(ticks <= limit, f"An answer may tick at most {limit} cells")
        return rows

    def in_chunks(
        self, draw: Callable[[Any, RandomSource], Reports], inputs: NDArray[Any], source: RandomSource
    ) -> Reports:
        """Draws a report for each checked input, in working memory that does not grow with their number."""
        if not isinstance(source, RandomSource):
            raise InvalidInput(f"source must be a RandomSource, not {type(source).__name__}.")
        n = len(inputs)
        step = _VALUES_A_CHUNK if self.payload == "value" else _BITS_A_CHUNK // max(self.size, 8)
        if 0 < n <= step:
            return draw(inputs, source)
        if self.payload == "bits" and n * self.size > MAX_BITS_A_CALL:
            raise InvalidInput(
                f"{n:,} reports of {self.size:,} bits would take {n * self.size / 1e9:.0f} GB. "
                f"Randomize at most {MAX_BITS_A_CALL // self.size:,} in one call."
            )
        reports = np.empty(n, np.int64) if self.payload == "value" else np.empty((n, self.size), np.bool_)
        for start in range(0, n, step):
            reports[start : start + step] = draw(inputs[start : start + step], source)
        return reports

    @abstractmethod
    def _draw(self, indices: Indices, source: RandomSource) -> Reports: ...


@dataclass(frozen=True)
class WeightedMechanism(Mechanism):
    """Makes each report that supports the true cell e^epsilon times as likely as each that does not.

    That is a mixture: with probability `keep` a uniform supporting report, and otherwise a uniform
    report of any kind, which may happen to support the true cell too.
    """

    @property
    @abstractmethod
    def support_shares(self) -> tuple[Fraction, Fraction]:
        """The shares of all possible reports that support one given cell, and two given cells."""

    @cached_property
    def keep(self) -> Fraction:
        odds = (exp_at_most(self.epsilon) - 1) * self.support_shares[0]
        return odds / (odds + 1)

    @cached_property
    def rates(self) -> tuple[Fraction, Fraction]:
        one, two = self.support_shares
        by_chance = (1 - self.keep) * one
        return self.keep + by_chance, self.keep * two / one + by_chance

    def epsilon_at(self, p: Rates, q: Rates) -> Rates:
        share = float(self.support_shares[0])
        return np.log(p / (1 - p) * (1 - share) / share)


@dataclass(frozen=True)
class BitMechanism(Mechanism):
    """Sets each cell's bit independently: a true cell's with probability p, the others' with q."""

    payload = "bits"
    has_independent_bits = True

    @property
    def differing(self) -> tuple[int, int]:
        """For the two answers furthest apart: how many bits only the one sets, and only the other."""
        return 1, 1

    def epsilon_at(self, p: Rates, q: Rates) -> Rates:
        more, fewer = self.differing
        smaller, larger = np.sort(np.log([p / q, (1 - q) / (1 - p)]), axis=0)
        return np.asarray(more * larger + (fewer * smaller if fewer else 0))

    def _draw(self, indices: Indices, source: RandomSource) -> Bits:
        true_bits = np.arange(len(indices)) * self.size + indices
        return draw_bits((len(indices), self.size), true_bits, self.rates, source)


def draw_bits(
    shape: tuple[int, ...], true_bits: Indices, rates: tuple[Fraction, Fraction], source: RandomSource
) -> Bits:
    """Independent bits at the rate q, but for those at the flat positions `true_bits`, which have p."""
    p, q = rates
    bits = source.bernoulli(q, math.prod(shape))
    bits[true_bits] = source.bernoulli(p, len(true_bits))
    return bits.reshape(shape)


def redraw_bits(rows: Bits, rates: tuple[Fraction, Fraction], source: RandomSource) -> Bits:
    return draw_bits(rows.shape, np.flatnonzero(rows), rates, source)


def bytes_for(count: int) -> int:
    """The bytes that hold any integer below `count`."""
    return math.ceil((count - 1).bit_length() / 8)
