"""The verdict on a client: its faults, and the epsilon that its reports show."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geoldp.conformance import repeats
from geoldp.conformance.bits import bit_counts, single_bit_counts
from geoldp.conformance.counts import Counts
from geoldp.conformance.sample import Sample, format_faults
from geoldp.conformance.values import value_counts
from geoldp.device.mechanisms import Mechanism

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
    if mechanism.lone_bit is not None:
        families = list(single_bit_counts(sample, mechanism))
    else:
        families = list((value_counts if mechanism.payload == "value" else bit_counts)(sample, mechanism))
    # Half of the false alarms go to the first two families, which fix epsilon; the rest share the other half.
    shares = [1 / 4, 1 / 4] + [1 / 2 / max(len(families) - 2, 1)] * (len(families) - 2)
    rate = FALSE_ALARM_RATE - repeats.FALSE_ALARM_RATE
    found = (family.fault(rate * share) for family, share in zip(families, shares, strict=True))
    # A wrong distribution also repeats itself too often, so it is named first.
    faults = [fault for fault in found if fault] + repeats.repeat_faults(sample.payloads, mechanism)
    measured = _measure(families, mechanism)
    if faults:
        return Verdict("fail", tuple(faults), measured)
    margin = EPSILON_TOLERANCE * mechanism.epsilon
    is_sharp = mechanism.epsilon - margin <= measured.low and measured.high <= mechanism.epsilon + margin
    return Verdict("pass" if is_sharp else "inconclusive", (), measured)


def _measure(families: list[Counts], mechanism: Mechanism) -> MeasuredEpsilon:
    with np.errstate(divide="ignore", invalid="ignore"):
        if mechanism.has_independent_bits:
            # Epsilon rises with p and falls with q, so opposite ends of their intervals bound it.
            p, q = families[0].rate(_MISS_RATE / 2), families[1].rate(_MISS_RATE / 2)[::-1]
        else:
            p, q = families[0].rate(_MISS_RATE), (mechanism.q,) * 3  # here p alone fixes epsilon
        return MeasuredEpsilon(*mechanism.epsilon_at(np.array(p), np.array(q)).tolist())
