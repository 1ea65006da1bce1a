"""What a report costs, what a budget allows, and the calendar of the report cap.

Amounts are exact fractions of the protocol's stored decimal text: in floating point, three reports at 0.1
would not fit a budget of 0.3. Times are whole microseconds since 1970, UTC.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geoldp.device.protocol import Protocol

MICROSECONDS_A_DAY = 86_400_000_000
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


def price(protocol: Protocol) -> str:
    """The cost of one spend, as decimal text: a fresh report, or under memoization a newly stored answer."""
    return protocol.parameters["epsilon" if protocol.memo_epsilon is None else "memo_epsilon"]


def period_start(times: ArrayLike, period: str) -> NDArray[np.int64]:
    """The first day of the day, week or month that holds each time, counted in days since 1970."""
    days = np.asarray(times, dtype=np.int64) // MICROSECONDS_A_DAY
    if period == "week":
        days = days - (days + 3) % 7  # 1 January 1970 was three days after a Monday
    elif period == "month":
        days = days.astype("datetime64[D]").astype("datetime64[M]").astype("datetime64[D]")
    return np.asarray(days).astype(np.int64)
