"""The verdict on a client: its faults, and the epsilon that its reports show."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geoldp.conformance.bits import bit_counts, single_bit_counts
from geoldp.conformance.counts import Counts
from geoldp.conformance.sample import Sample, format_faults, is_single_bit
from geoldp.conformance.values import value_counts
from geoldp.device.mechanisms import Mechanism, TwoCoin
from geoldp.device.mechanisms.base import WeightedMechanism
from geoldp.device.mechanisms.coins import differing_bits

FALSE_ALARM_RATE = 0.001
# A pass needs the measured epsilon's interval to lie within this share of the protocol's on either side.
EPSILON_TOLERANCE = 0.25
_MISS_RATE = 0.05


@dataclass(frozen=True)
class MeasuredEpsilon:
    low: float
    estimate: float
    high: float


@dataclass(frozen=True)
class Verdict:
    status: Literal["pass", "fail", "inconclusive"]
    faults: tuple[str, ...]
    epsilon: MeasuredEpsilon | None
    """With a 95% interval; None when the payloads are malformed."""


def judge(sample: Sample, mechanism: Mechanism) -> Verdict:
    if faults := format_faults(sample, mechanism):
        return Verdict("fail", tuple(faults), None)
    if isinstance(mechanism, TwoCoin) and is_single_bit(mechanism):
        families = list(single_bit_counts(sample, mechanism))
    else:
        families = list((value_counts if mechanism.payload == "value" else bit_counts)(sample, mechanism))
    # Half of the false alarms go to the first two families, which fix epsilon; the rest share the other half.
    shares = [1 / 4, 1 / 4] + [1 / 2 / max(len(families) - 2, 1)] * (len(families) - 2)
    found = (family.fault(FALSE_ALARM_RATE * share) for family, share in zip(families, shares, strict=True))
    faults = [fault for fault in found if fault]
    measured = _measure(families, mechanism)
    if faults:
        return Verdict("fail", tuple(faults), measured)
    margin = EPSILON_TOLERANCE * mechanism.epsilon
    is_sharp = mechanism.epsilon - margin <= measured.low and measured.high <= mechanism.epsilon + margin
    return Verdict("pass" if is_sharp else "inconclusive", (), measured)


def _measure(families: list[Counts], mechanism: Mechanism) -> MeasuredEpsilon:
    with np.errstate(divide="ignore", invalid="ignore"):
        if isinstance(mechanism, WeightedMechanism):
            p, share = np.array(families[0].rate(_MISS_RATE)), float(mechanism.support_shares[0])
            return MeasuredEpsilon(*np.log(p / (1 - p) * (1 - share) / share).tolist())
        # Epsilon rises with p and falls with q, so opposite ends of their intervals bound it.
        p, q = np.array(families[0].rate(_MISS_RATE / 2)), np.array(families[1].rate(_MISS_RATE / 2))[::-1]
        ticks = mechanism.max_ticks if isinstance(mechanism, TwoCoin) else None
        more, fewer = differing_bits(mechanism.size, is_single_bit(mechanism), ticks)
        smaller, larger = np.sort(np.log([p / q, (1 - q) / (1 - p)]), axis=0)
        return MeasuredEpsilon(*(more * larger + (fewer * smaller if fewer else 0)).tolist())
