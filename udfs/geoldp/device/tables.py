"""The tables of a device's state file, their checksum, and the way from earlier formats.

SQLite does not notice a changed value or a missing row, so there is also a checksum: the sum of the hashes of
all rows, which each change updates.
"""

import hashlib
import json
import sqlite3
from typing import Any

from geoldp.device.calendar import MICROSECONDS_A_DAY

FORMAT_VERSION = 3

TABLES = {
    "clock": "highest_time integer not null, first_reading integer not null, offsets text not null",
    "protocols": "protocol_id text primary key, fingerprint text not null, price text not null, "
    "budget text, budget_days integer",
    "spends": "protocol_id text, booked_at integer, n_so_far integer not null, "
    "primary key (protocol_id, booked_at)",
    "slots": "protocol_id text, calendar text, period_start integer, n_used integer not null, "
    "primary key (protocol_id, calendar, period_start)",
    "memos": "protocol_id text, cell_index integer, answer text not null, "
    "primary key (protocol_id, cell_index)",
    "replies": "protocol_id text, key_hash text, report text not null, booked_at integer not null, "
    "number integer primary key, unique (protocol_id, key_hash)",
    "turns": "protocol_id text primary key, opens_at integer not null, closes_at integer not null, "
    "n_used integer not null",
    "held": "protocol_id text primary key, pick text not null",
}
_ADDED_IN_FORMAT_3 = ("turns", "held")
_INDEX = "create index replies_by_time on replies (booked_at)"
# For each format, the rows of every table that the next one changes. `old` is that table as it was.
_UPGRADES = {
    # It had a row for each spend, and for each use of a cap.
    1: {
        "spends": "select protocol_id, booked_at, "
        "sum(count(*)) over (partition by protocol_id order by booked_at) "
        "from old group by protocol_id, booked_at",
        "slots": "select protocol_id, calendar, period_start, count(*) from old "
        "group by protocol_id, calendar, period_start",
    },
    2: {
        "replies": "select *, (select highest_time from clock), row_number() over (order by rowid) from old",
        "clock": "select highest_time, coalesce((select min(booked_at) from spends), highest_time), '[0]' "
        "from old",
        # The length of the period is not stored. Any later one opens after the first instant of this.
        "turns": f"select protocol_id, max(period_start) * {MICROSECONDS_A_DAY}, "
        f"max(period_start) * {MICROSECONDS_A_DAY} + 1, n_used "
        "from slots where calendar = 'clock' group by protocol_id",
    },
}

compact_json = json.JSONEncoder(separators=(",", ":"), default=repr).encode


class Tables:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def create(self) -> None:
        for table in TABLES:
            self._create(table)
        self._connection.execute("create table checksum (total text not null)")
        self._connection.execute("insert into checksum values ('0')")
        self._add("clock", 0, 0, "[0]")
        self._finish_format()

    def upgrade(self, version: int) -> None:
        """From an earlier format, whose checksum has been verified."""
        for table in _ADDED_IN_FORMAT_3:
            self._create(table)
        for step in range(version, FORMAT_VERSION):
            for table, query in _UPGRADES[step].items():
                before = self._sum_of(table)
                self._connection.execute(f"alter table {table} rename to old")
                self._create(table)
                self._connection.execute(f"insert into {table} {query}")
                self._connection.execute("drop table old")
                self._move_checksum(self._sum_of(table) - before)
        self._finish_format()

    def checksum(self) -> str:
        return str(self._value("select total from checksum"))

    def is_whole(self, version: int) -> bool:
        if self._value("pragma integrity_check(1)") != "ok":
            return False
        tables = [table for table in TABLES if version >= 3 or table not in _ADDED_IN_FORMAT_3]
        return self.checksum() == _checksum_text(sum(map(self._sum_of, tables)))

    def _create(self, table: str) -> None:
        self._connection.execute(f"create table {table} ({TABLES[table]})")

    def _finish_format(self) -> None:
        self._connection.execute(_INDEX)
        self._connection.execute(f"pragma user_version = {FORMAT_VERSION}")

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


def _row_hash(table: str, row: tuple[object, ...]) -> int:
    return int.from_bytes(hashlib.sha256(compact_json([table, *row]).encode()).digest())


def _checksum_text(total: int) -> str:
    return f"{total % 2**256:064x}"
