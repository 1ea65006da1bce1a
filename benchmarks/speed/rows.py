"""One line of the speed table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    baseline: float
    unit: str
    target: str
    ratio: float
    holds: bool

    @classmethod
    def at_most(cls, work: str, ours: float, baseline: float, unit: str, limit: float) -> "Row":
        target = "at most the baseline" if limit == 1 else f"at most {limit:g} times"
        return cls(work, ours, baseline, unit, target, ours / baseline, ours <= limit * baseline)
