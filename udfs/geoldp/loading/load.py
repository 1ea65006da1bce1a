"""Appending report files to the warehouse: each whole or not at all, and each content once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from geoldp.device.errors import InvalidInput
from geoldp.files.content import EmptyFile
from geoldp.files.engine import Connection
from geoldp.files.paths import TABLE_SUFFIXES, find_files
from geoldp.files.source import ROW_NUMBER
from geoldp.loading.deletion import Deletion
from geoldp.loading.history import Content, History
from geoldp.loading.progress import watched
from geoldp.loading.report_file import REPORT_COLUMNS, Opener, Reading, ReportFile, open_reports
from geoldp.loading.review import on_tallied_days, review
from geoldp.project import Project
from geoldp.project.seeds.store import read_time_zones
from geoldp.project.warehouse import open_warehouse, transaction
from geoldp.project.warehouse_format import STORED_ORDER
from geoldp.text import counted

MEMORY_LIMIT = "2GB"


@dataclass(frozen=True)
class Loaded:
    path: Path
    n_reports: int
    warnings: tuple[str, ...] = ()
    repeat_of: str | None = None  # Which earlier load had the same content, in which case nothing was added.

    def __str__(self) -> str:
        return "\n  Warning: ".join(
            [f"Loaded {counted(self.n_reports, 'report')} from {self.path}.", *self.warnings]
        )


def load_files(
    project: Project,
    paths: Iterable[Path | str],
    *,
    protocol_id: str | None = None,
    again: bool = False,
    delete: bool = False,
    date_order: str | None = None,
    open_sealed: Opener | None = None,
    say: Callable[[str], None] = lambda line: None,
    progress: Callable[[str], None] = lambda line: None,
) -> list[Loaded]:
    """Load files, folders and globs. Refused files raise one InvalidInput, after the others are loaded."""
    reading = Reading(protocol_id, date_order, open_sealed, time_zones=read_time_zones(project))
    files, refusals = files_to_load(paths, say)
    results, deletion = [], Deletion(files if delete else ())
    with project.lock(), open_warehouse(project) as connection, watched(connection, files, progress) as queue:
        connection.execute(f"set memory_limit = '{MEMORY_LIMIT}'")
        # Trying these on every column takes a tenth of a load, and bit packing makes the file as small.
        connection.execute("set disabled_compression_methods = 'zstd,rle,roaring'")
        history = History(connection)
        for path in queue:
            try:
                content = history.look_up(path, again=again)
                if content.repeat_of:
                    results.append(Loaded(path, 0, repeat_of=content.repeat_of))
                else:
                    results.append(_load_file(connection, history, content, reading, again=again))
                    say(str(results[-1]))
            except InvalidInput as refusal:
                refusals.append(str(refusal))
    tell_repeats(results, say)
    deletion.remove([result.path for result in results], say)
    if len(refusals) == 1:
        raise InvalidInput(f"{refusals[0]} Nothing was loaded from it.")
    if refusals:
        raise InvalidInput("\n".join([*refusals, "Nothing was loaded from these."]))
    return results


def files_to_load(
    paths: Iterable[Path | str], say: Callable[[str], None]
) -> tuple[Sequence[Path], list[str]]:
    """The files, and a refusal for each path that is not there. An empty inbox is no fault."""
    found = find_files(paths)
    if found.passed_over:
        others = f" and {len(found.passed_over) - 1:,} more" if found.passed_over[1:] else ""
        suffixes = ", ".join(TABLE_SUFFIXES)
        say(f"Passed over {found.passed_over[0]}{others}: in a folder, names must end in {suffixes} (+ .gz).")
    if not (found.files or found.missing):
        say("Loaded 0 reports: there are no files to load.")
    return found.files, [f"{path}: no such file or folder." for path in found.missing]


def tell_repeats(results: Sequence[Loaded], say: Callable[[str], None]) -> None:
    repeats = [result for result in results if result.repeat_of]
    if len(repeats) == 1:
        say(
            f"Skipped {repeats[0].path}: already loaded {repeats[0].repeat_of}. "
            "Pass --again to load it once more."
        )
    elif repeats:
        say(f"Skipped {len(repeats):,} files: already loaded. Pass --again to load them once more.")


def _load_file(
    connection: Connection, history: History, content: Content, reading: Reading, *, again: bool
) -> Loaded:
    loaded_at = history.next_time()
    try:
        with open_reports(connection, content.path, reading) as reports, transaction(connection):
            if not again and "report_id" not in reports.columns:
                history.refuse_if_grown(content)
            rows = f"select *, row_number() over () as load_position from ({_without_order(reports)})"
            n_reports = store_rows(reports, rows, loaded_at)
            stored = f"from ldp_reports where loaded_at = '{loaded_at}'"
            warnings = review(reports, stored, n_reports) + on_tallied_days(connection, stored)
            history.record(content, loaded_at, n_reports, is_partitioned=reports.is_partitioned)
            return Loaded(content.path, n_reports, warnings)
    except EmptyFile:
        with transaction(connection):
            history.record(content, loaded_at, 0, is_partitioned=False)
        return Loaded(content.path, 0)


def store_rows(reports: ReportFile, rows: str, loaded_at: datetime) -> int:
    """Appends the query `rows`, of the report columns and load_position, as one load. Returns how many."""
    connection = reports.source.connection
    timed = f"select *, timestamp '{loaded_at}' as loaded_at from ({rows})"
    [(n_rows,)] = connection.execute(f"insert into ldp_reports by name {timed}").fetchall()
    if not reports.was_sealed:  # Which protocols are shuffled is for the build to say.
        connection.execute("insert into ldp_unsealed_loads values (?)", [loaded_at])
    return int(n_rows)


def _without_order(reports: ReportFile) -> str:
    """Neighbours in a file often come from one device, so rows are stored in an order of their own."""
    columns = ", ".join(REPORT_COLUMNS)
    if reports.columns & {"report_id", "bits", "device_id"}:
        # The file's order decides only among copies of an id, of which the first counts.
        return f"select {columns} from ({reports.converted}) order by {STORED_ORDER}, {ROW_NUMBER}"
    # Few rows differ, and sorting one of each is much quicker.
    counts = f"select {columns}, count(*) as n_copies from ({reports.converted}) group by {columns}"
    distinct = f"{counts} order by {STORED_ORDER}"
    return f"select {columns} from (select *, unnest(repeat([true], n_copies)) from ({distinct}))"
