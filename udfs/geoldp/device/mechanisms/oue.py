"""Optimized unary encoding: one independent bit a cell, at the rates that suit a rare cell best."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from geoldp.device.decimals import exp_at_most
from geoldp.device.mechanisms.base import BitMechanism


@dataclass(frozen=True)
class Oue(BitMechanism):
    name = "oue"

    @cached_property
    def rates(self) -> tuple[Fraction, Fraction]:
        return Fraction(1, 2), 1 / (exp_at_most(self.epsilon) + 1)
