"""What the warehouse has loaded before, so that each content is loaded once."""

import hashlib
import os
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

from geoldp.device.errors import InvalidInput
from geoldp.files.content import digest_of
from geoldp.files.engine import Connection
from geoldp.loading.report_file import partition_values


@dataclass(frozen=True)
class Content:
    path: Path
    stamp: str
    digest: str
    n_bytes: int
    repeat_of: str | None = None  # Which earlier load had this content.
    is_untouched: bool = False  # This very file was offered before, and has not been written to since.

    @property
    def partition_digest(self) -> str:
        """The same bytes in two partition folders are other reports, unless the file has those columns."""
        partitions = sorted(partition_values(self.path).items())
        return hashlib.sha256(f"{self.digest}{partitions}".encode()).hexdigest()


class History:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        seen = connection.execute("""
            select seen.path, stamp, digest, n_bytes, loads.path, loaded_at
            from ldp_seen_files as seen
            inner join (select distinct on (digest) * from ldp_loads order by loaded_at) as loads
                using (digest)
        """).fetchall()
        self._seen = {row[:2]: (*row[2:4], _told(*row[4:])) for row in seen}
        latest = [f"(select max(loaded_at) from ldp_{name})" for name in ("loads", "reports", "tallies")]
        query = f"select greatest(timestamp '1970-01-01', {', '.join(latest)})"
        self._latest: datetime = connection.execute(query).fetchall()[0][0]

    def look_up(self, path: Path, *, again: bool) -> Content:
        """A file that has not changed since it was last offered is not read."""
        stamp = _stamp(path)
        if not again and (known := self._seen.get((stored_name(path.absolute()), stamp))):
            return replace(Content(path, stamp, *known), is_untouched=True)
        content = Content(path, stamp, *digest_of(path))
        earlier = self._connection.execute(
            """select digest, path, loaded_at from ldp_loads
            where digest in (?, ?) and n_reports > 0 order by loaded_at limit 1""",
            [content.digest, content.partition_digest],
        ).fetchone()
        if again or not earlier:
            return content
        self._remember(content, earlier[0])
        return replace(content, repeat_of=_told(*earlier[1:]))

    def refuse_if_grown(self, content: Content) -> None:
        """Without ids, nothing downstream could tell that a log's first rows had been counted before."""
        earlier = self._connection.execute(
            """select digest, n_bytes, n_reports from ldp_loads
            where path = ? and n_bytes < ? and n_reports > 0 order by loaded_at desc limit 1""",
            [stored_name(content.path.resolve()), content.n_bytes],
        ).fetchone()
        if earlier and digest_of(content.path, earlier[1])[0] == earlier[0]:
            raise InvalidInput(
                f"{content.path} has grown since it was loaded, and has no report_id, "
                f"so its first {earlier[2]:,} reports would count twice. "
                "Put the new rows in a file of their own, or pass --again."
            )

    def next_time(self) -> datetime:
        """Today's UTC midnight, or just after the last load: enough to order loads, and no time of day."""
        today = datetime.combine(datetime.now(UTC), time.min)
        self._latest = max(today, self._latest + timedelta(microseconds=1))
        return self._latest

    def record(self, content: Content, loaded_at: datetime, n_reports: int, *, is_partitioned: bool) -> None:
        """Call it in the transaction that stores the rows."""
        if _stamp(content.path) != content.stamp:
            raise InvalidInput(
                f"{content.path} changed while it was being read. Load it when it is complete."
            )
        digest = content.partition_digest if is_partitioned else content.digest
        row = [loaded_at, stored_name(content.path.resolve()), digest, content.n_bytes, n_reports]
        self._connection.execute("insert into ldp_loads values (?, ?, ?, ?, ?)", row)
        self._remember(content, digest)

    def _remember(self, content: Content, digest: str) -> None:
        row = [stored_name(content.path.absolute()), content.stamp, digest]
        self._connection.execute("insert into ldp_seen_files values (?, ?, ?)", row)


def _stamp(path: Path) -> str:
    """Changes with the content, even where a copy keeps the size and sets the modification time back."""
    if not path.is_file():
        return ""
    status = path.stat()
    # Hashed, since a file's times tell when its reports arrived.
    facts = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    return hashlib.sha256(facts.encode()).hexdigest()


def stored_name(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _told(path: str, loaded_at: datetime) -> str:
    return f"as {path} on {loaded_at:%Y-%m-%d}"
