"""A device's state file: one SQLite database that holds its ledger, report cap, stored answers and retries.

Every use is one transaction under SQLite's write lock, so threads and processes take turns. Rows are only
ever added. SQLite does not notice a changed value or a missing row, so the file also keeps a checksum: the
sum of the hashes of all rows, which each new row updates.
"""

import hashlib
import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from geoldp.device.budget import Budget
from geoldp.device.errors import DamagedState, InvalidInput

FORMAT_VERSION = 1
APPLICATION_ID = 0x474C4450  # "GLDP"
LOCK_WAIT_SECONDS = 60
EARLIEST = -(2**63)

TABLES = {
    "clock": "highest_time integer not null",
    "protocols": "protocol_id text primary key, fingerprint text not null, price text not null, "
    "budget text, budget_days integer",
    "spends": "protocol_id text not null, booked_at integer not null",
    "slots": "protocol_id text not null, calendar text not null, period_start integer not null",
    "memos": "protocol_id text, cell_index integer, answer text not null, "
    "primary key (protocol_id, cell_index)",
    "replies": "protocol_id text, key_hash text, report text not null, primary key (protocol_id, key_hash)",
}
INDEXES = {"spends": "protocol_id, booked_at", "slots": "protocol_id, calendar, period_start"}

# These say nothing about the file's contents. An app must not take a full disk for damage and start afresh.
SYSTEM_FAULTS = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}


class State:
    """The file's contents, inside one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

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
        change = _row_hash("clock", (now,)) - _row_hash("clock", (self.highest_time(),))
        self._connection.execute("update clock set highest_time = ?", (now,))
        self._move_checksum(change)

    def spent(self, after: int = EARLIEST) -> Fraction:
        rows = self._connection.execute(
            "select price, (select count(*) from spends as s "
            "where s.protocol_id = p.protocol_id and s.booked_at > ?) from protocols as p",
            (max(after, EARLIEST),),
        )
        return sum((Fraction(price) * count for price, count in rows), Fraction(0))

    def spend(self, protocol_id: str, now: int) -> None:
        self._add("spends", protocol_id, now)

    def slots_used(self, protocol_id: str, calendar: str, period_start: int) -> int:
        query = "select count(*) from slots where protocol_id = ? and calendar = ? and period_start = ?"
        return int(self._value(query, protocol_id, calendar, period_start))

    def use_slot(self, protocol_id: str, calendar: str, period_start: int) -> None:
        self._add("slots", protocol_id, calendar, period_start)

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

    def is_whole(self) -> bool:
        if self._value("pragma integrity_check(1)") != "ok":
            return False
        total = sum(
            _row_hash(table, row)
            for table in TABLES
            for row in self._connection.execute(f"select * from {table}")
        )
        return bool(self._value("select total from checksum") == _checksum_text(total))

    def _value(self, query: str, *arguments: object) -> Any:
        row = self._connection.execute(query, arguments).fetchone()
        return None if row is None else row[0]

    def _add(self, table: str, *row: object) -> None:
        self._connection.execute(f"insert into {table} values ({', '.join('?' * len(row))})", row)
        self._move_checksum(_row_hash(table, row))

    def _move_checksum(self, change: int) -> None:
        total = int(self._value("select total from checksum"), 16) + change
        self._connection.execute("update checksum set total = ?", (_checksum_text(total),))


class StateFile:
    """Opens the file for each transaction, so that it is safe in any thread and after a fork."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).resolve()
        self._last_seen: tuple[int, ...] | None = None
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise InvalidInput(f"The state path {self.path} must name a file in a folder that exists.")
        if not self.path.exists():
            try:
                _create(self.path)
            except sqlite3.Error as error:
                raise OSError(f"Could not create the state file {self.path}: {error}.") from error

    @contextmanager
    def transaction(self) -> Iterator[State]:
        """Commits to disk when the block ends, and changes nothing when it raises."""
        try:
            with closing(_connect(self.path)) as connection:
                connection.execute("begin immediate")
                state = State(connection)
                # The check reads the whole file, so it is skipped while nobody else has touched the file.
                if self._stamp() != self._last_seen:
                    self._check(connection, state)
                yield state
                connection.execute("commit")
                self._last_seen = self._stamp()
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote damaged bytes
            if not self.path.exists():
                raise self.damaged("it has been removed") from error
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in SYSTEM_FAULTS:
                raise OSError(f"Could not use the state file {self.path}: {error}.") from error
            raise self.damaged(str(error)) from error

    def damaged(self, cause: str) -> DamagedState:
        return DamagedState(
            f"The state file {self.path} cannot be trusted: {cause}. No report can be made from it. "
            "A new file forgets what was spent, so wait out the longest budget window before starting one."
        )

    def _check(self, connection: sqlite3.Connection, state: State) -> None:
        (application,) = connection.execute("pragma application_id").fetchone()
        (version,) = connection.execute("pragma user_version").fetchone()
        if application != APPLICATION_ID:
            raise self.damaged("it is empty, or geoldp did not write it")
        if version != FORMAT_VERSION:
            raise DamagedState(
                f"The state file {self.path} has format {version}, and this geoldp reads format "
                f"{FORMAT_VERSION}. Upgrade geoldp, and keep the file."
            )
        if not state.is_whole():
            raise self.damaged("its contents do not match its checksum")

    def _stamp(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode=rw", uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None
    )
    try:
        # A commit must outlive a power cut, since the report leaves right after it.
        connection.executescript("pragma synchronous = extra; pragma fullfsync = on")
    except BaseException:
        connection.close()
        raise
    return connection


def _create(path: Path) -> None:
    """The file appears whole or not at all, so an empty one is always damage. Only its owner can read it."""
    with tempfile.TemporaryDirectory(prefix=".geoldp-", dir=path.parent) as folder:
        draft = Path(folder, "state")
        draft.touch(mode=0o600)
        with closing(_connect(draft)) as connection:
            connection.execute("pragma page_size = 1024")
            connection.execute("begin")
            connection.execute(f"pragma application_id = {APPLICATION_ID}")
            connection.execute(f"pragma user_version = {FORMAT_VERSION}")
            for table, columns in TABLES.items():
                connection.execute(f"create table {table} ({columns})")
            for table, columns in INDEXES.items():
                connection.execute(f"create index {table}_by_time on {table} ({columns})")
            connection.execute("create table checksum (total text not null)")
            connection.execute("insert into clock values (0)")
            connection.execute("insert into checksum values (?)", (_checksum_text(_row_hash("clock", (0,))),))
            connection.execute("commit")
        # Unlike a rename, a link never replaces the file of a process that got there first.
        with suppress(FileExistsError):
            os.link(draft, path)


def _row_hash(table: str, row: tuple[object, ...]) -> int:
    text = json.dumps([table, *row], separators=(",", ":"), default=repr)
    return int.from_bytes(hashlib.sha256(text.encode()).digest())


def _checksum_text(total: int) -> str:
    return f"{total % 2**256:064x}"
