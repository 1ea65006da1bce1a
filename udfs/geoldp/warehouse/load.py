"""Appending report files to the warehouse: each whole or not at all, and each content once."""

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from geoldp.device.alphabet import check_id
from geoldp.device.errors import InvalidInput
from geoldp.files.content import Content, digest_of_start, find_format, survey
from geoldp.files.engine import Connection
from geoldp.files.paths import TABLE_SUFFIXES, find_files
from geoldp.files.source import Source, open_source
from geoldp.project import Project
from geoldp.warehouse.load_progress import Progress
from geoldp.warehouse.load_review import review
from geoldp.warehouse.report_file import REPORT_COLUMNS, ReportFile, partition_values, read_reports
from geoldp.warehouse.store import open_warehouse

MEMORY_LIMIT = "2GB"
# Rows are sorted by day in slices of about this many values, so that a build can skip the days it has seen.
SLICE_VALUES = 20_000_000
SORTED_TEXT_BYTES = 200_000_000


@dataclass(frozen=True)
class Loaded:
    path: Path
    n_reports: int
    warnings: tuple[str, ...] = ()
    repeat_of: str | None = None  # Which earlier load had the same content, in which case nothing was added.


def load_files(
    project: Project,
    paths: Iterable[Path | str],
    *,
    protocol_id: str | None = None,
    again: bool = False,
    date_order: str | None = None,
    say: Callable[[str], None] = lambda line: None,
) -> list[Loaded]:
    """Load files, folders and globs. Refused files raise one InvalidInput, after the others are loaded."""
    if protocol_id is not None:
        check_id("protocol", protocol_id)
    found = find_files(paths)
    refusals = [
        f"{path}: no such file, and no report file in a folder or glob of that name."
        for path in found.unmatched
    ]
    for path in found.passed_over:
        say(f"Passed over {path}: in a folder, names must end in {', '.join(TABLE_SUFFIXES)} (+ .gz).")
    results = []
    with project.lock(), open_warehouse(project) as connection, Progress(connection, found.files) as progress:
        connection.execute(f"set memory_limit = '{MEMORY_LIMIT}'")
        for path in found.files:
            try:
                with progress.file(path):
                    result = _load_file(connection, path, progress, protocol_id, again, date_order)
            except InvalidInput as refusal:
                refusals.append(str(refusal))
            else:
                results.append(result)
                say(_describe(result))
    if refusals:
        outcome = "Nothing was loaded from it." if len(refusals) == 1 else "Nothing was loaded from these."
        raise InvalidInput(("\n" if len(refusals) > 1 else " ").join([*refusals, outcome]))
    return results


def _describe(result: Loaded) -> str:
    if result.repeat_of:
        return f"Skipped {result.path}: already loaded {result.repeat_of}. Pass --again to load it once more."
    loaded = f"Loaded {result.n_reports:,} report{'' if result.n_reports == 1 else 's'} from {result.path}."
    return "\n  Warning: ".join([loaded, *result.warnings])


def _load_file(
    connection: Connection,
    path: Path,
    progress: Progress,
    protocol_id: str | None,
    again: bool,
    date_order: str | None,
) -> Loaded:
    file_format = find_format(path)
    version = _version(path)
    content = survey(path, file_format)
    # The same bytes in two partition folders are different reports, unless the file has those columns itself.
    partitions = partition_values(path)
    partition_digest = hashlib.sha256(f"{content.digest}{sorted(partitions.items())}".encode()).hexdigest()
    if not again and (earlier := _earlier_load(connection, content.digest, partition_digest)):
        return Loaded(path, 0, repeat_of=earlier)
    name = os.fsencode(path.resolve()).decode(errors="replace")

    with open_source(connection, path, REPORT_COLUMNS, content) as source:
        reports = read_reports(connection, source, protocol_id=protocol_id, date_order=date_order)
        if not again and "report_id" not in reports.columns:
            _refuse_grown_file(connection, path, name, content)
        is_partitioned = len(source.find((), list(partitions))) < len(partitions)
        digest = partition_digest if is_partitioned else content.digest
        connection.begin()
        try:
            loaded_at = _next_load_time(connection)
            n_reports = _insert(connection, source, reports, content, loaded_at, progress)
            warnings = review(connection, path, reports, loaded_at)
            if _version(path) != version:
                raise InvalidInput(f"{path} changed while it was being read. Load it when it is complete.")
            connection.execute(
                "insert into ldp_loads values (?, ?, ?, ?, ?)",
                [loaded_at, name, digest, content.n_bytes, n_reports],
            )
        except BaseException:
            connection.rollback()
            raise
        connection.commit()
    return Loaded(path, n_reports, warnings)


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _earlier_load(connection: Connection, *digests: str) -> str | None:
    query = "select path, loaded_at from ldp_loads where digest in (?, ?) order by loaded_at limit 1"
    earlier = connection.execute(query, digests).fetchone()
    return f"as {earlier[0]} on {earlier[1]:%Y-%m-%d at %H:%M} UTC" if earlier else None


def _refuse_grown_file(connection: Connection, path: Path, name: str, content: Content) -> None:
    """Without ids, nothing downstream could tell that a log's first rows had been counted before."""
    earlier = connection.execute(
        """select digest, n_bytes, n_reports from ldp_loads
        where path = ? and n_bytes < ? and n_reports > 0 order by loaded_at desc limit 1""",
        [name, content.n_bytes],
    ).fetchone()
    if earlier and digest_of_start(path, earlier[1]) == earlier[0]:
        raise InvalidInput(
            f"{path} has grown since it was loaded, and has no report_id, "
            f"so its first {earlier[2]:,} reports would count twice. "
            "Put the new rows in a file of their own, or pass --again."
        )


def _next_load_time(connection: Connection) -> datetime:
    """Now, or just after the last load if the clock has been set back."""
    [(latest,)] = connection.execute(
        "select greatest((select max(loaded_at) from ldp_loads), (select max(loaded_at) from ldp_reports))"
    ).fetchall()
    now = datetime.now(UTC).replace(tzinfo=None)
    return now if latest is None else max(now, latest + timedelta(microseconds=1))


def _insert(
    connection: Connection,
    source: Source,
    reports: ReportFile,
    content: Content,
    loaded_at: datetime,
    progress: Progress,
) -> int:
    by_day = "order by report_date"
    if source.format == "parquet":
        n_rows, step = _parquet_slices(connection, source)
        slices = [
            f"where load_position between {first} and {first + step - 1} {by_day}"
            for first in range(1, n_rows + 1, step)
        ]
    else:
        slices = [by_day if content.n_bytes <= SORTED_TEXT_BYTES else ""]
    n_reports = 0
    for place, rows in enumerate(slices):
        progress.statement(place, len(slices))
        [(n_inserted,)] = connection.execute(
            f"""insert into ldp_reports by name
            select *, timestamp '{loaded_at}' as loaded_at from ({reports.converted}) {rows}"""
        ).fetchall()
        n_reports += n_inserted
    return n_reports


def _parquet_slices(connection: Connection, source: Source) -> tuple[int, int]:
    """The number of rows, and how many of them hold about SLICE_VALUES values."""
    [(n_rows,)] = connection.execute(f"select count(*) from {source.scan}").fetchall()
    width = len(REPORT_COLUMNS)
    for bits in source.find((), ["bits"]).values():
        [(longest,)] = connection.execute(
            f"""select max(strlen(cast(bits as varchar)))
            from (select {bits.sql} as bits from {source.scan} limit 1000)"""
        ).fetchall()
        width += (longest or 0) // 16
    return n_rows, max(SLICE_VALUES // width, 1)
