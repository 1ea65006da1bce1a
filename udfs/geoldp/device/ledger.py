"""What a device remembers: its spend, its use of report caps, its stored answers and its replies to keys.

SQLite does not notice a changed value or a missing row, so there is also a checksum: the sum of the hashes of
all rows, which each change updates.
"""

import hashlib
import json
import sqlite3
from fractions import Fraction
from typing import Any

from geoldp.device.budget import MICROSECONDS_A_DAY, Budget

FORMAT_VERSION = 2
EARLIEST = -(2**63)
LATEST = 2**63 - 1

TABLES = {
    "clock": "highest_time integer not null",
    "protocols": "protocol_id text primary key, fingerprint text not null, price text not null, "
    "budget text, budget_days integer",
    "spends": "protocol_id text, booked_at integer, n_so_far integer not null, "
    "primary key (protocol_id, booked_at)",
    "slots": "protocol_id text, calendar text, period_start integer, n_used integer not null, "
    "primary key (protocol_id, calendar, period_start)",
    "memos": "protocol_id text, cell_index integer, answer text not null, "
    "primary key (protocol_id, cell_index)",
    "replies": "protocol_id text, key_hash text, report text not null, primary key (protocol_id, key_hash)",
}
# Format 1 had a row for each spend, and for each use of a cap.
_FROM_FORMAT_1 = {
    "spends": "select protocol_id, booked_at, "
    "sum(count(*)) over (partition by protocol_id order by booked_at) "
    "from old group by protocol_id, booked_at",
    "slots": "select protocol_id, calendar, period_start, count(*) from old as o "
    "where calendar != 'clock' or period_start = (select max(period_start) from old "
    "where protocol_id = o.protocol_id and calendar = 'clock') group by protocol_id, calendar, period_start",
}


class Ledger:
    """The state file's contents, inside one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def create(self) -> None:
        for table, columns in TABLES.items():
            self._connection.execute(f"create table {table} ({columns})")
        self._connection.execute("create table checksum (total text not null)")
        self._connection.execute("insert into checksum values ('0')")
        self._connection.execute(f"pragma user_version = {FORMAT_VERSION}")
        self._add("clock", 0)

    def upgrade(self) -> None:
        """From format 1, whose checksum has been verified."""
        for table, query in _FROM_FORMAT_1.items():
            before = self._sum_of(table)
            self._connection.execute(f"alter table {table} rename to old")
            self._connection.execute(f"create table {table} ({TABLES[table]})")
            self._connection.execute(f"insert into {table} {query}")
            self._connection.execute("drop table old")
            self._move_checksum(self._sum_of(table) - before)
        self._thin_spends(since=EARLIEST)
        self._connection.execute(f"pragma user_version = {FORMAT_VERSION}")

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

    def highest_time(self) -> int:
        return int(self._value("select highest_time from clock"))

    def raise_time(self, now: int) -> None:
        before = self.highest_time()
        self._remove("clock", "highest_time = ?", before)
        self._add("clock", now)
        self._thin_spends(since=before - MICROSECONDS_A_DAY)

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
        # The clock never returns to an earlier period, but a report may be dated in any.
        outdated = "period_start <= ?" if calendar == "clock" else "period_start = ?"
        self._remove(
            "slots", f"protocol_id = ? and calendar = ? and {outdated}", protocol_id, calendar, period_start
        )
        self._add("slots", protocol_id, calendar, period_start, n_used)

    def memo(self, protocol_id: str, cell_index: int) -> list[int] | None:
        query = "select answer from memos where protocol_id = ? and cell_index = ?"
        answer = self._value(query, protocol_id, cell_index)
        return None if answer is None else list(json.loads(answer))

    def store_memo(self, protocol_id: str, cell_index: int, answer: list[int]) -> None:
        self._add("memos", protocol_id, cell_index, json.dumps(answer, separators=(",", ":")))

    def reply(self, protocol_id: str, key_hash: str) -> str | None:
        query = "select report from replies where protocol_id = ? and key_hash = ?"
        found: str | None = self._value(query, protocol_id, key_hash)
        return found

    def store_reply(self, protocol_id: str, key_hash: str, report: str) -> None:
        self._add("replies", protocol_id, key_hash, report)

    def checksum(self) -> str:
        return str(self._value("select total from checksum"))

    def is_whole(self) -> bool:
        if self._value("pragma integrity_check(1)") != "ok":
            return False
        return self.checksum() == _checksum_text(sum(map(self._sum_of, TABLES)))

    def _spends_until(self, protocol_id: str, moment: int) -> int:
        query = "select n_so_far from spends where protocol_id = ? and booked_at <= ? order by booked_at desc"
        return int(self._value(f"{query} limit 1", protocol_id, moment) or 0)

    def _thin_spends(self, since: int) -> None:
        """Of the spends that have left every budget's window, keeps each UTC day's last.

        Its count includes the others, so a longer budget that comes later sees them as a little more recent.
        """
        window = max((budget.window for budget in self.budgets().values()), default=0)
        span = max(since - window, EARLIEST), self.highest_time() - window
        query = "select booked_at from spends where protocol_id = ? and booked_at between ? and ? order by 1"
        for (id,) in self._connection.execute("select protocol_id from protocols").fetchall():
            times = [moment for (moment,) in self._connection.execute(query, (id, *span))]
            days = {moment // MICROSECONDS_A_DAY: moment for moment in times}
            for day, last in days.items() if len(days) < len(times) else ():
                outdated = "protocol_id = ? and booked_at >= ? and booked_at < ?"
                self._remove("spends", outdated, id, day * MICROSECONDS_A_DAY, last)

    def _value(self, query: str, *arguments: object) -> Any:
        row = self._connection.execute(query, arguments).fetchone()
        return None if row is None else row[0]

    def _add(self, table: str, *row: object) -> None:
        self._connection.execute(f"insert into {table} values ({', '.join('?' * len(row))})", row)
        self._move_checksum(_row_hash(table, row))

    def _remove(self, table: str, condition: str, *arguments: object) -> None:
        if total := self._sum_of(table, condition, *arguments):
            self._connection.execute(f"delete from {table} where {condition}", arguments)
            self._move_checksum(-total)

    def _sum_of(self, table: str, condition: str = "1", *arguments: object) -> int:
        rows = self._connection.execute(f"select * from {table} where {condition}", arguments)
        return sum(_row_hash(table, row) for row in rows)

    def _move_checksum(self, change: int) -> None:
        total = int(self.checksum(), 16) + change
        self._connection.execute("update checksum set total = ?", (_checksum_text(total),))


_compact_json = json.JSONEncoder(separators=(",", ":"), default=repr).encode


def _row_hash(table: str, row: tuple[object, ...]) -> int:
    return int.from_bytes(hashlib.sha256(_compact_json([table, *row]).encode()).digest())


def _checksum_text(total: int) -> str:
    return f"{total % 2**256:064x}"
