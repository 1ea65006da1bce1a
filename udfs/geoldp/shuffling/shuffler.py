"""What the second party runs: envelopes with senders in, one anonymous batch a period out.

It keeps no envelopes between runs, so that it never stores a sender. Each run reads the whole inbox.
"""

import os
import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal

from geoldp.device.calendar import WEEKDAYS
from geoldp.device.crowd import BATCH_DAYS
from geoldp.device.envelope import ENVELOPE_BYTES
from geoldp.device.errors import InvalidInput
from geoldp.device.protocol import Protocol
from geoldp.files.content import EmptyFile
from geoldp.files.conversions import as_text, unless_missing
from geoldp.files.engine import Connection, connect, literal
from geoldp.files.source import open_source
from geoldp.shuffling.record import DEFAULT_FOLDER, MARK, Batch, Record, release, scan, write_receipt

COLUMNS = ("sender", "protocol_id", "report_date", "sealed")
MEMORY_LIMIT = "1GB"  # DuckDB spills the rest to a private temporary folder
MAX_THREADS = 4  # each needs memory of its own
_ISO_DATE = r"^\d{4}-\d\d-\d\d"

Status = Literal["released", "released_before", "open", "short"]


@dataclass(frozen=True)
class Period:
    first_day: date
    status: Status
    path: Path
    n_rows: int
    n_senders: int
    n_envelopes: int  # one a sender, without copies
    n_late: int  # senders with nothing in the batch that was released before


@dataclass(frozen=True)
class Outcome:
    n_rows: int
    dropped: dict[str, int]  # by reason
    recovered: list[Path]
    periods: list[Period]


def shuffle(
    files: Sequence[Path], protocol: Protocol, output: Path, now: datetime, record_folder: Path | None = None
) -> Outcome:
    """Releases each period that had ended by `now`, in the protocol's calendar, and has its crowd.

    Under a random pick, devices send a period's envelopes during the next one, so that must have ended too.
    """
    if protocol.crowd is None:
        raise InvalidInput(
            f"Protocol {protocol.id} is not shuffled, so its reports go straight to `geoldp load`."
        )
    record = Record(record_folder or output.resolve().parent / DEFAULT_FOLDER, output, protocol.id)
    n_periods = 2 if protocol.pick == "random" else 1
    last_ended = protocol.calendar.date_of(now) - timedelta(
        n_periods * BATCH_DAYS[str(protocol.report_period)]
    )
    with record.lock(), record.scratch() as scratch, connect() as connection:
        connection.execute(f"set memory_limit = '{MEMORY_LIMIT}'")
        connection.execute(f"set temp_directory = {literal(str(scratch))}")
        connection.execute(f"set threads = {min(os.cpu_count() or 1, MAX_THREADS)}")
        record.adopt_receipts()
        recovered = record.recover()
        faults = _read(connection, files, protocol, scratch)
        periods = []
        for day, n_rows, n_senders, n_envelopes in _choose_envelopes(connection):
            batch, n_late = record.batch(day), 0
            status: Status
            if batch.receipt.exists() or batch.path.exists():
                status, n_late = "released_before", _count_late(connection, day, batch)
            elif day > last_ended:
                status = "open"
            elif n_envelopes < protocol.crowd.size:
                status = "short"
            else:
                _write_permuted(connection, protocol.id, day, batch.draft)
                release(connection, batch)
                status = "released"
            periods.append(Period(day, status, batch.path, n_rows, n_senders, n_envelopes, n_late))
    dropped = {fault: n for fault, n in faults.items() if fault}
    return Outcome(faults.total(), dropped, recovered, periods)


def _read(connection: Connection, files: Iterable[Path], protocol: Protocol, scratch: Path) -> Counter[str]:
    """Fills the table `arrived`. Returns the number of rows with each fault, and with none."""
    connection.execute("create table arrived (fault varchar, sender uhugeint, day date, envelope blob)")
    weekday = WEEKDAYS.index(protocol.week_start)
    is_first_day = f"isodow(day) = {weekday + 1}" if protocol.report_period == "week" else "true"
    misdated = f"not dated the first day of a {protocol.report_period}, as in 2026-03-0{weekday + 2}"
    for path in files:
        with suppress(EmptyFile), open_source(connection, path, COLUMNS, scratch) as source:
            found = source.find(COLUMNS)
            text = {name: as_text(column.sql, column.type) for name, column in found.items()}
            connection.execute(f"""
                insert into arrived
                select
                    case
                        when protocol_id is distinct from {literal(protocol.id)} then 'of another protocol'
                        when sender is null then 'with no sender'
                        when ({is_first_day} and day >= date '1970-01-01') is not true then '{misdated}'
                        when envelope is null then 'with a malformed envelope'
                        else ''
                    end,
                    md5_number(sender), day, envelope
                from (
                    select
                        {text["protocol_id"]} as protocol_id,
                        {unless_missing(text["sender"])} as sender,
                        try_cast(regexp_extract({text["report_date"]}, '{_ISO_DATE}') as date) as day,
                        case when strlen({text["sealed"]}) = {2 * ENVELOPE_BYTES}
                            then try(unhex({text["sealed"]})) end as envelope
                    from {source.scan}
                )
            """)
    return Counter(
        dict(connection.sql("select fault, count(*) from arrived group by 1 order by 1").fetchall())
    )


def _choose_envelopes(connection: Connection) -> list[tuple[date, int, int, int]]:
    """Fills the table `chosen`. Returns each period's day, and its numbers of rows, senders and envelopes.

    Of a sender's envelopes, the one with the least hash is kept, whatever the order of arrival. Copies go,
    since a report that came out many times would stand out from the crowd. The groups hold only
    numbers, which DuckDB can spill.
    """
    connection.execute("""
        create table chosen as
        select day, min(place) as place, sum(n_rows) as n_rows, count(*) as n_senders
        from (
            select day, min(digest) as digest, arg_min(place, digest) as place, count(*) as n_rows
            from (select *, rowid as place, md5_number(envelope) as digest from arrived where fault = '')
            group by day, sender
        )
        group by day, digest
    """)
    query = "select day, sum(n_rows), sum(n_senders), count(*) from chosen group by day order by day"
    return connection.sql(query).fetchall()


def _write_permuted(connection: Connection, protocol_id: str, day: date, path: Path) -> None:
    """Sorts by a hash under a secret that is then forgotten, since SQL's random() is predictable."""
    connection.sql(f"""
        select {literal(protocol_id)} as protocol_id, day as report_date, lower(hex(envelope)) as sealed
        from arrived
        where day = date '{day}' and rowid in (select place from chosen where day = date '{day}')
        order by unhex(sha256(unhex('{secrets.token_hex(32)}') || envelope))
    """).to_parquet(str(path.absolute()), compression="zstd", use_tmp_file=False)


def _count_late(connection: Connection, day: date, batch: Batch) -> int:
    if not batch.receipt.exists():  # the record was lost, but the batch is still there
        write_receipt(connection, batch.path, batch.receipt)
    [(n_late,)] = connection.sql(f"""
        select count(*) from (
            select sender from arrived left join {scan(batch.receipt)} on mark = {MARK}
            where fault = '' and day = date '{day}' group by sender having count(mark) = 0
        )
    """).fetchall()
    return int(n_late)
