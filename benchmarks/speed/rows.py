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
