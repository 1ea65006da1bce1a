"""What a device does with one answer: the cap, the pick, the budgets, sampling and stored answers."""

import uuid
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoldp.device.budget import check_budgets
from geoldp.device.calendar import date_at
from geoldp.device.errors import BudgetExhausted
from geoldp.device.ledger import Held, Ledger, Report, Turn
from geoldp.device.protocol import Protocol
from geoldp.device.randomness import RandomSource
from geoldp.device.timeline import Moment


@dataclass(frozen=True)
class Call:
    """One answer, on one of the protocol's days. A refusal is raised before anything is written."""

    protocol: Protocol
    state: Ledger
    now: Moment
    truth: NDArray[Any]
    day: int
    source: RandomSource = field(default_factory=lambda: RandomSource.secure())

    def reply(self) -> Report | None:
        if self.protocol.pick == "first":
            return self._admit()
        ended = self.state.due(self.protocol.id, self.now)
        if ended is not None:
            self.state.release(self.protocol.id, ended)
        try:
            self._hold()
        except BudgetExhausted:
            if ended is None:  # otherwise that report is paid for, and must not wait for the budget
                raise
        return ended

    def _admit(self) -> Report | None:
        """The cap, the budgets and sampling, in that order."""
        protocol, state = self.protocol, self.state
        if self._is_over_cap():
            return None
        must_pay = not self._has_memo()
        if must_pay:
            check_budgets(protocol, state.windows(self.now.time))
        self._use_cap()
        if protocol.sample_rate < 1 and not self.source.bernoulli(protocol.sample_rate, 1)[0]:
            return None
        if must_pay:
            state.spend(protocol.id, self.now.time)
        return self._draw()

    def _hold(self) -> None:
        """The k-th answer of a period replaces the held one with probability 1 / k, so each is as likely.

        A replaced report never leaves, and neither does a stored answer that was drawn for it. So one
        payment covers the period.
        """
        protocol, state = self.protocol, self.state
        held = state.held(protocol.id)
        cell = None if protocol.memo_epsilon is None else int(self.truth[0])
        is_new = not self._has_memo() or (held is not None and held.new_memo == cell)
        new_memo = cell if is_new else None
        if held is None:
            if report := self._admit():
                state.hold(protocol.id, Held(report, self._period_of_day, 1, is_new, new_memo))
            return
        if held.period_start != self._period_of_day:
            return
        must_pay = is_new and not held.is_paid
        if must_pay:
            check_budgets(protocol, state.windows(self.now.time))
        held = replace(held, n_answers=held.n_answers + 1)
        if self.source.below(held.n_answers, 1)[0] == 0:
            if held.new_memo is not None:
                state.forget_memo(protocol.id, held.new_memo)
            if must_pay:
                state.spend(protocol.id, self.now.time)
            held = replace(held, report=self._draw(), is_paid=held.is_paid or is_new, new_memo=new_memo)
        state.hold(protocol.id, held)

    def _is_over_cap(self) -> bool:
        if (cap := self.protocol.max_reports) is None:
            return False
        used = [self.state.slots_used(self.protocol.id, *slot) for slot in self._slots()]
        return max(*used, self._turn().n_used) >= cap

    def _use_cap(self) -> None:
        if self.protocol.max_reports is not None:
            turn = self._turn()
            self.state.store_turn(self.protocol.id, replace(turn, n_used=turn.n_used + 1))
            for slot in self._slots():
                self.state.use_slot(self.protocol.id, *slot)

    def _slots(self) -> list[tuple[str, int]]:
        """The clock's period bounds what the device sends, and the day's period what the server counts."""
        return [("clock", self._period_of_clock.start), ("report_date", self._period_of_day)]

    def _turn(self) -> Turn:
        """Turns never overlap in the device's time, so two settings of a clock share one allowance."""
        calendar, days = self.protocol.calendar, self._period_of_clock
        opens_at, closes_at = (calendar.start_of(day) + self.now.offset for day in (days.start, days.stop))
        last = self.state.turn(self.protocol.id)
        return last if last is not None and opens_at < last.closes_at else Turn(opens_at, closes_at, 0)

    @property
    def _period_of_clock(self) -> range:
        return self.protocol.calendar.period_at(self.now.reading, str(self.protocol.report_period))

    @property
    def _period_of_day(self) -> int:
        return int(self.protocol.calendar.period_start(self.day, str(self.protocol.report_period)))

    def _has_memo(self) -> bool:
        protocol = self.protocol
        return (
            protocol.memo_epsilon is not None and self.state.memo(protocol.id, int(self.truth[0])) is not None
        )

    def _draw(self) -> Report:
        protocol, payload = self.protocol, self._payload()
        if protocol.crowd is not None:
            # Anything that differed between the envelopes of a period would split the crowd.
            first_day = date_at(self._period_of_day)
            (sealed,) = protocol.seal(payload, first_day)
            return {"protocol_id": protocol.id, "report_date": first_day.isoformat(), "sealed": sealed}
        column = protocol.mechanism.payload
        return {
            "protocol_id": protocol.id,
            "report_date": date_at(self.day).isoformat(),
            column: payload[0] if column == "value" else payload,
            "report_id": str(uuid.uuid4()),
            "fingerprint": protocol.fingerprint,
        }

    def _payload(self) -> list[int]:
        protocol, state = self.protocol, self.state
        if protocol.memo_epsilon is None:
            return _to_indices(protocol.randomize(self.truth, self.source))
        memo = state.memo(protocol.id, int(self.truth[0]))
        if memo is None:
            memo = _to_indices(protocol.memoize(self.truth, self.source))
            state.store_memo(protocol.id, int(self.truth[0]), memo)
        return _to_indices(protocol.replay(_from_indices(protocol, memo), self.source))


def _to_indices(one_report: NDArray[Any]) -> list[int]:
    return [int(index) for index in (one_report if one_report.ndim == 1 else np.flatnonzero(one_report[0]))]


def _from_indices(protocol: Protocol, indices: list[int]) -> NDArray[Any]:
    if protocol.mechanism.payload == "value":
        return np.array(indices, dtype=np.int64)
    bits = np.zeros((1, protocol.size), dtype=np.bool_)
    bits[0, indices] = True
    return bits
