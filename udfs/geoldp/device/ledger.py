"""What a device remembers: its time, its spend, its use of caps, and what it holds or has replied."""

import json
from dataclasses import asdict, astuple, dataclass, replace
from fractions import Fraction
from typing import Any

from geoldp.device.budget import Budget, Window
from geoldp.device.calendar import MICROSECONDS_A_DAY
from geoldp.device.tables import Tables, compact_json
from geoldp.device.timeline import Moment, Timeline

Report = dict[str, Any]

EARLIEST = -(2**63)
LATEST = 2**63 - 1
# A key is honoured for longer than any period of a cap, unless this many newer keys push it out.
KEY_DAYS = 35
MAX_KEYS = 10_000
MAX_SLOTS = 400
DAILY_SPENDS_DAYS = 366


@dataclass(frozen=True)
class Turn:
    """The cap's latest period, in the device's own time."""

    opens_at: int
    closes_at: int
    n_used: int


@dataclass(frozen=True)
class Held:
    """The report that a random pick keeps until its turn closes."""

    report: Report
    period_start: int
    n_answers: int
    is_paid: bool
    new_memo: int | None  # the cell whose stored answer was drawn for this report


class Ledger(Tables):
    """The state file's contents, inside one transaction."""

    def register(self, protocol_id: str, fingerprint: str, price: str, budget: Budget | None) -> None:
        limit = (None, None) if budget is None else (str(budget.epsilon), budget.days)
        self._add("protocols", protocol_id, fingerprint, price, *limit)

    def fingerprint(self, protocol_id: str) -> str | None:
        found: str | None = self._value(
            "select fingerprint from protocols where protocol_id = ?", protocol_id
        )
        return found

    def budgets(self) -> dict[str, Budget]:
        rows = self._connection.execute(
            "select protocol_id, budget, budget_days from protocols where budget is not null order by 1"
        )
        return {protocol_id: Budget(Fraction(epsilon), days) for protocol_id, epsilon, days in rows}

    def windows(self, now: int) -> list[Window]:
        return [Window(id, limit, self.spent(now - limit.window)) for id, limit in self.budgets().items()]

    def timeline(self) -> Timeline:
        time, first_reading, offsets = self._connection.execute("select * from clock").fetchone()
        return Timeline(time, first_reading, tuple(json.loads(offsets)))

    def read_clock(self, reading: int) -> Moment:
        """Takes note of a clock that has fallen far behind, so that time passes again from here."""
        timeline = self.timeline()
        now = timeline.moment(reading)
        if now.offset not in timeline.offsets:
            for id, *row in self._connection.execute("select * from turns").fetchall():
                turn = Turn(*row)
                is_void = timeline.is_first_return(now) and turn.opens_at > reading
                self.store_turn(
                    id, replace(turn, closes_at=0 if is_void else min(turn.closes_at, now.time + 1))
                )
        if now.offset != 0:  # even if the call is then refused, so that this offset stays the nearest
            self.advance(now)
        return now

    def advance(self, now: Moment) -> None:
        """Moves the device's time on, and drops what no rule needs any more."""
        before = self.timeline()
        after = before.at(now)
        self._remove("clock", "1")
        self._add("clock", after.time, after.first_reading, compact_json(after.offsets))
        self._remove("replies", "booked_at < ?", now.time - KEY_DAYS * MICROSECONDS_A_DAY)
        self._thin_spends(before.time - MICROSECONDS_A_DAY, now.time)

    def spent(self, after: int = EARLIEST) -> Fraction:
        prices = self._connection.execute("select protocol_id, price from protocols").fetchall()
        counts = (
            Fraction(price) * (self._spends_until(id, LATEST) - self._spends_until(id, after))
            for id, price in prices
        )
        return sum(counts, Fraction(0))

    def spend(self, protocol_id: str, now: int) -> None:
        n_so_far = self._spends_until(protocol_id, LATEST) + 1
        self._remove("spends", "protocol_id = ? and booked_at = ?", protocol_id, now)
        self._add("spends", protocol_id, now, n_so_far)

    def slots_used(self, protocol_id: str, calendar: str, period_start: int) -> int:
        query = "select n_used from slots where protocol_id = ? and calendar = ? and period_start = ?"
        return int(self._value(query, protocol_id, calendar, period_start) or 0)

    def use_slot(self, protocol_id: str, calendar: str, period_start: int) -> None:
        n_used = self.slots_used(protocol_id, calendar, period_start) + 1
        own = "protocol_id = ? and calendar = ?"
        self._remove("slots", f"{own} and period_start = ?", protocol_id, calendar, period_start)
        query = f"select period_start from slots where {own} order by 1 desc limit 1 offset {MAX_SLOTS - 1}"
        if (last_dropped := self._value(query, protocol_id, calendar)) is not None:
            self._remove("slots", f"{own} and period_start <= ?", protocol_id, calendar, last_dropped)
        self._add("slots", protocol_id, calendar, period_start, n_used)

    def turn(self, protocol_id: str) -> Turn | None:
        row = self._connection.execute("select * from turns where protocol_id = ?", (protocol_id,)).fetchone()
        return None if row is None else Turn(*row[1:])

    def store_turn(self, protocol_id: str, turn: Turn) -> None:
        self._remove("turns", "protocol_id = ?", protocol_id)
        self._add("turns", protocol_id, *astuple(turn))

    def held(self, protocol_id: str) -> Held | None:
        text = self._value("select pick from held where protocol_id = ?", protocol_id)
        return None if text is None else Held(**json.loads(text))

    def hold(self, protocol_id: str, held: Held) -> None:
        self._remove("held", "protocol_id = ?", protocol_id)
        self._add("held", protocol_id, compact_json(asdict(held)))

    def due(self, protocol_id: str, now: Moment) -> Report | None:
        held, turn = self.held(protocol_id), self.turn(protocol_id)
        return held.report if held and turn and now.time >= turn.closes_at else None

    def release(self, protocol_id: str, report: Report) -> None:
        """Forgets a held report, unless another has taken its place."""
        if (held := self.held(protocol_id)) and held.report == report:
            self._remove("held", "protocol_id = ?", protocol_id)

    def memo(self, protocol_id: str, cell_index: int) -> list[int] | None:
        query = "select answer from memos where protocol_id = ? and cell_index = ?"
        answer = self._value(query, protocol_id, cell_index)
        return None if answer is None else list(json.loads(answer))

    def store_memo(self, protocol_id: str, cell_index: int, answer: list[int]) -> None:
        self._add("memos", protocol_id, cell_index, compact_json(answer))

    def forget_memo(self, protocol_id: str, cell_index: int) -> None:
        self._remove("memos", "protocol_id = ? and cell_index = ?", protocol_id, cell_index)

    def reply(self, protocol_id: str, key_hash: str) -> str | None:
        query = "select report from replies where protocol_id = ? and key_hash = ?"
        found: str | None = self._value(query, protocol_id, key_hash)
        return found

    def store_reply(self, protocol_id: str, key_hash: str, report: str, now: int) -> None:
        number = (self._value("select max(number) from replies") or 0) + 1
        self._add("replies", protocol_id, key_hash, report, now, number)
        self._remove("replies", "number <= ?", number - MAX_KEYS)

    def _spends_until(self, protocol_id: str, moment: int) -> int:
        query = "select n_so_far from spends where protocol_id = ? and booked_at <= ? order by booked_at desc"
        return int(self._value(f"{query} limit 1", protocol_id, moment) or 0)

    def _thin_spends(self, since: int, now: int) -> None:
        """Of the spends that have left every budget's window, keeps each day's last, and after a year one.

        Its count includes the others, so a longer budget that comes later sees them as more recent.
        """
        window = max((budget.window for budget in self.budgets().values()), default=0)
        span = since - window, now - window
        long_ago = now - window - DAILY_SPENDS_DAYS * MICROSECONDS_A_DAY
        query = "select booked_at from spends where protocol_id = ? and booked_at between ? and ? order by 1"
        for (id,) in self._connection.execute("select protocol_id from protocols").fetchall():
            times = [moment for (moment,) in self._connection.execute(query, (id, *span))]
            days = {moment // MICROSECONDS_A_DAY: moment for moment in times}
            for day, last in days.items() if len(days) < len(times) else ():
                outdated = "protocol_id = ? and booked_at >= ? and booked_at < ?"
                self._remove("spends", outdated, id, day * MICROSECONDS_A_DAY, last)
            last_old = self._value(f"{query} desc limit 1", id, EARLIEST, long_ago)
            if last_old is not None:
                self._remove("spends", "protocol_id = ? and booked_at < ?", id, last_old)
