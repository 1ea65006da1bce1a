"""What a protocol promises, as every map states it: the local epsilon, and beside it a shuffled crowd's."""

from dataclasses import dataclass
from datetime import date
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any

from geoldp.maps.periods import Period
from geoldp.published.reader import Published

_WINDOWS = ("week", "month", "year")
_LOCAL = ("epsilon", "memo_epsilon", *(f"worst_{window}" for window in _WINDOWS))
_CROWD = (
    *("crowd_size", "crowd_epsilon", "crowd_delta", "crowd_rests_on"),
    *(f"crowd_worst_{window}" for window in _WINDOWS),
)


@dataclass(frozen=True)
class Privacy:
    protocol_id: str
    mechanism: str
    promised: dict[str, Any]  # Columns of ldp__privacy.
    short_batches: tuple[tuple[date, date], ...]

    def figures(self, period: Period) -> dict[str, Any]:
        """The promise for one period. No crowd figure holds once a batch fell short of its crowd."""
        is_short = any(start < period.end and period.start < end for start, end in self.short_batches)
        return self.promised | dict.fromkeys(_CROWD) if is_short else self.promised

    def lines(self, period: Period) -> list[str]:
        figures = self.figures(period)
        is_shuffled = self.promised["crowd_size"] is not None
        lines = [
            f"Protocol {self.protocol_id}: {self.mechanism}, {'local ' * is_shuffled}epsilon "
            f"{_up(figures['epsilon'])} a report; {_totals(figures, 'worst')}."
        ]
        if figures["memo_epsilon"] is not None:
            lines.append(
                f"Each distinct answer costs epsilon {_up(figures['memo_epsilon'])} once, however often it "
                "is sent. The pattern of repeats is not protected."
            )
        if figures["crowd_size"] is not None:
            lines.append(
                f"Shuffled in a crowd of at least {figures['crowd_size']:,}: crowd epsilon "
                f"{_up(figures['crowd_epsilon'])} a batch, at delta {float(figures['crowd_delta']):g}; "
                f"{_totals(figures, 'crowd_worst')}. {figures['crowd_rests_on']}"
            )
        elif is_shuffled:
            lines.append("A batch in this period fell short of its crowd, so only the local epsilon holds.")
        return lines


def read_privacy(published: Published, protocol_id: str, mechanism: str) -> Privacy:
    columns = (*_LOCAL, *_CROWD)
    [row] = published.rows(
        f"select {published.optional('ldp__privacy', *columns)} from ldp__privacy where protocol_id = ?",
        protocol_id,
    )
    promised = dict(zip(columns, row, strict=True))
    short = []
    if promised["crowd_size"] is not None:
        short = published.rows(
            "select batch_start, batch_end from ldp__batches where protocol_id = ? and not has_crowd",
            protocol_id,
        )
    return Privacy(protocol_id, mechanism, promised, tuple(short))


def _totals(figures: dict[str, Any], prefix: str) -> str:
    week, month, year = totals = [figures[f"{prefix}_{window}"] for window in _WINDOWS]
    if None in totals:
        return "no limit on a device's total"
    return f"in all at most {_up(week)} a week, {_up(month)} a month and {_up(year)} a year"


def _up(epsilon: float) -> str:
    """Four digits, rounded so that the promise is never overstated."""
    rounded = Context(prec=4, rounding=ROUND_CEILING).create_decimal(Decimal(f"{epsilon:.12g}"))
    return f"{rounded.normalize():,f}"
