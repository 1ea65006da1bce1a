"""What a report costs, and what a budget allows.

Amounts are exact fractions of the protocol's stored decimal text: in floating point, three reports at 0.1
would not fit a budget of 0.3. Times are whole microseconds since 1970, UTC.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from geoldp.device.calendar import MICROSECONDS_A_DAY
from geoldp.device.errors import BudgetExhausted
from geoldp.device.protocol import Protocol

WINDOW_DAYS = {"week": 7, "month": 31, "year": 366}
# The most calendar days, weeks and months that a run of that many days can touch.
PERIODS_TOUCHED = {
    "day": WINDOW_DAYS,
    "week": {"week": 2, "month": 6, "year": 54},
    "month": {"week": 2, "month": 3, "year": 13},
}


@dataclass(frozen=True)
class Budget:
    """At most `epsilon` in any `days` times 24 hours. A spend stops counting when it is exactly that old."""

    epsilon: Fraction
    days: int

    @classmethod
    def of(cls, protocol: Protocol) -> "Budget | None":
        stored = protocol.parameters
        if protocol.budget is None:
            return None
        return cls(Fraction(stored["budget"]), int(stored["budget_days"]))

    @property
    def window(self) -> int:
        return self.days * MICROSECONDS_A_DAY


@dataclass(frozen=True)
class Balance:
    """One protocol's budget, and what all protocols together have spent in the window that ends now."""

    protocol_id: str
    budget: float
    budget_days: int
    spent: float
    remaining: float


@dataclass(frozen=True)
class Window:
    """A balance in exact amounts."""

    protocol_id: str
    limit: Budget
    spent: Fraction

    @property
    def balance(self) -> Balance:
        """Never below zero, though spend from before a budget was registered may exceed it."""
        left = max(float(self.limit.epsilon - self.spent), 0.0)
        return Balance(self.protocol_id, float(self.limit.epsilon), self.limit.days, float(self.spent), left)


def price(protocol: Protocol) -> str:
    """The cost of one spend, as decimal text: a fresh report, or under memoization a newly stored answer."""
    return protocol.parameters["epsilon" if protocol.memo_epsilon is None else "memo_epsilon"]


def check_budgets(protocol: Protocol, windows: Iterable[Window]) -> None:
    for window in windows:
        if window.spent + Fraction(price(protocol)) > window.limit.epsilon:
            short = window.balance
            raise BudgetExhausted(
                f"This report costs {price(protocol)}, and the budget of protocol {short.protocol_id} "
                f"({short.budget:.12g} in any {short.budget_days}-day window) has "
                f"{short.remaining:.12g} left. Nothing was spent."
            )
