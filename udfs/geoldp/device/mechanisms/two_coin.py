"""Two coins: the first says whether to answer truthfully, and otherwise the second gives the answer.

They are tossed for each cell's bit, or once for a yes/no question (`yes_index`).
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from geoldp.device.checks import as_bit_rows, check_integer, require_all
from geoldp.device.decimals import exact
from geoldp.device.errors import InvalidInput
from geoldp.device.mechanisms.base import BitMechanism, Bits, Indices, Reports, redraw_bits
from geoldp.device.mechanisms.coins import Coins, differing_bits
from geoldp.device.randomness import RandomSource

# The stored epsilon is never below that of the coins, and above it by no more than this.
EPSILON_SLACK = 1e-9


@dataclass(frozen=True)
class TwoCoin(BitMechanism):
    name = "two_coin"

    truth_probability: float
    yes_probability: float
    yes_index: int | None = None
    max_ticks: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.yes_index is not None:
            check_integer("yes_index", self.yes_index, 0, 1)
        differing = differing_bits(self.size, self.yes_index is not None, self.max_ticks)
        if not 0 <= exact(self.epsilon) - self._coins.exact_epsilon(differing) <= EPSILON_SLACK:
            true_epsilon = self._coins.epsilon(differing)
            raise InvalidInput(f"epsilon is {self.epsilon}, but that of the two coins is {true_epsilon}.")

    @classmethod
    def from_coins(
        cls, coins: Coins, size: int, yes_index: int | None = None, max_ticks: int | None = None
    ) -> "TwoCoin":
        epsilon = coins.epsilon(differing_bits(size, yes_index is not None, max_ticks))
        try:
            return cls(epsilon, size, coins.truth, coins.yes, yes_index, max_ticks)
        except InvalidInput as error:
            raise InvalidInput(f"With these two coins, {error} Change truth_probability.") from None

    @classmethod
    def best(
        cls, epsilon: float, size: int, yes_index: int | None = None, max_ticks: int | None = None
    ) -> "TwoCoin":
        differing = differing_bits(size, yes_index is not None, max_ticks)
        coins = Coins.best(epsilon, size, differing)
        # At a large epsilon the stored digits of a coin cannot come that close to the one asked for.
        is_reached = exact(epsilon) - coins.exact_epsilon(differing) <= EPSILON_SLACK
        stored = epsilon if is_reached else coins.epsilon(differing)
        return cls(stored, size, coins.truth, coins.yes, yes_index, max_ticks)

    @cached_property
    def rates(self) -> tuple[Fraction, Fraction]:
        """For a single bit these are the rates of the yes cell. The other cell has 1 - q and 1 - p."""
        return self._coins.rates

    @property
    def report_bytes(self) -> int:
        return super().report_bytes if self.yes_index is None else 1

    def randomize(self, indices: Any, source: RandomSource) -> Reports:
        """With `max_ticks`, an answer is a row of booleans, or an index for a single tick."""
        if self.max_ticks is None or not _has_rows(indices):
            return super().randomize(indices, source)
        return self.in_chunks(self._draw_ticks, self.check_ticks(indices), source)

    def check_ticks(self, answers: Any) -> Bits:
        rows = as_bit_rows("Ticked answers", answers, self.size)
        ticks = rows.sum(axis=1)
        require_all(ticks <= self.max_ticks, ticks, f"An answer may tick at most {self.max_ticks} cells")
        return rows

    @property
    def _coins(self) -> Coins:
        return Coins(self.truth_probability, self.yes_probability)

    def _draw(self, indices: Indices, source: RandomSource) -> Bits:
        if self.yes_index is None:
            return super()._draw(indices, source)
        says_yes = redraw_bits(indices == self.yes_index, self.rates, source)
        sent: Bits = says_yes[:, None] == (np.arange(2) == self.yes_index)
        return sent

    def _draw_ticks(self, rows: Bits, source: RandomSource) -> Bits:
        return redraw_bits(rows, self.rates, source)


def _has_rows(answers: Any) -> bool:
    if isinstance(answers, list | tuple):
        return any(isinstance(answer, list | tuple | np.ndarray) for answer in answers)
    return np.ndim(answers) > 1
