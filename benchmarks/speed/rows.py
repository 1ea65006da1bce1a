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
        return cls(
            work, ours, baseline, unit, f"at most {limit:g} times", ours / baseline, ours <= limit * baseline
        )
