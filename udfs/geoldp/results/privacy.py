"""What a protocol promises in one period, in the figures and the words of ldp__privacy."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from geoldp.results.periods import Period
from geoldp.results.published import Published

_WINDOWS = ("week", "month", "year")
_LOCAL = ("epsilon", "memo_epsilon", *(f"worst_{window}" for window in _WINDOWS))
_CROWD = (
    *("crowd_size", "crowd_epsilon", "crowd_delta", "crowd_rests_on"),
    *(f"crowd_worst_{window}" for window in _WINDOWS),
)
_CROWD_STATEMENT = " In a shuffled batch"


@dataclass(frozen=True)
class Privacy:
    protocol_id: str
    mechanism: str
    promised: dict[str, Any]  # Its row of ldp__privacy.
    short_batches: tuple[tuple[date, date], ...]

    def figures(self, period: Period) -> dict[str, Any]:
        """No crowd figure holds for a period in which a batch fell short of its crowd."""
        figures = {name: self.promised.get(name) for name in (*_LOCAL, *_CROWD)}
        return figures | dict.fromkeys(_CROWD) if self._fell_short(period) else figures

    def lines(self, period: Period) -> list[str]:
        statement = f"Protocol {self.protocol_id}: {self.mechanism}. {self.promised['statement']}"
        if not self._fell_short(period):
            return [statement]
        warning = "A batch in this period fell short of its crowd, so only the local epsilon holds."
        return [statement.partition(_CROWD_STATEMENT)[0], warning]

    def _fell_short(self, period: Period) -> bool:
        return any(start < period.end and period.start < end for start, end in self.short_batches)


def read_privacy(published: Published, protocol_id: str, mechanism: str) -> Privacy:
    [promised] = published.records("ldp__privacy", protocol_id)
    batches = published.records("ldp__batches", protocol_id)
    short = tuple((batch["batch_start"], batch["batch_end"]) for batch in batches if not batch["has_crowd"])
    return Privacy(protocol_id, mechanism, promised, short)
