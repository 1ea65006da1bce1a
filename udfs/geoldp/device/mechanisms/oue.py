"""Optimized unary encoding: one independent bit a cell, at the rates that suit a rare cell best.

Wang, Blocki, Li and Jha, "Locally Differentially Private Protocols for Frequency Estimation",
USENIX Security 2017.

Privacy: two answers differ in two bits, and all others have the same distribution under both. Those two
change a report's probability by at most (p / q) * (1 - q) / (1 - p), which is e^epsilon at p = 1 / 2 and
q = 1 / (e^epsilon + 1).
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from geoldp.device.decimals import exp_at_most
from geoldp.device.mechanisms.base import BitMechanism


@dataclass(frozen=True)
class Oue(BitMechanism):
    name = "oue"
    is_memoizable = True

    @cached_property
    def rates(self) -> tuple[Fraction, Fraction]:
        return Fraction(1, 2), 1 / (exp_at_most(self.epsilon) + 1)
