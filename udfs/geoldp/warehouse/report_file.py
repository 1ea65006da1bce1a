"""One report file as rows of the raw table: which columns it must and must not have, and their conversion."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from geoldp.device.errors import InvalidInput
from geoldp.files.conversions import as_index_list, as_integer, as_text, as_uuid, unless_missing
from geoldp.files.dates import as_date, settle_date_order
from geoldp.files.engine import Connection, literal, shown
from geoldp.files.locations import location_columns
from geoldp.files.source import ROW_NUMBER, Column, Source

REPORT_COLUMNS = ("protocol_id", "report_date", "value", "bits", "report_id", "fingerprint", "device_id")
_ABSENT = Column("", "VARCHAR", "cast(null as varchar)")
_LEAST_H3_ID = 2**59


@dataclass(frozen=True)
class ReportFile:
    given: str  # A query for the rows as the file has them.
    converted: str  # A query for the report columns and load_position.
    columns: frozenset[str]


def partition_values(path: Path) -> dict[str, str]:
    """Columns that a partitioned export keeps in its folders' names, as in report_date=2026-03-04/."""
    folders = (re.fullmatch(r"(protocol_id|report_date)=(.+)", name) for name in path.absolute().parent.parts)
    return {folder[1]: unquote(folder[2]) for folder in folders if folder}


def read_reports(
    connection: Connection, source: Source, *, protocol_id: str | None, date_order: str | None
) -> ReportFile:
    if locations := location_columns(source.columns):
        raise InvalidInput(
            f"{source.path} has coordinate or location columns ({', '.join(map(shown, locations))}), and raw "
            "locations must never enter the warehouse. Load randomized reports only; `geoldp simulate` makes "
            "them from check-ins."
        )
    found = {
        name: Column(name, "VARCHAR", literal(text)) for name, text in partition_values(source.path).items()
    }
    found |= source.find((), REPORT_COLUMNS)
    if "report_date" not in found:
        raise source.lacks("report_date")
    if not found.keys() & {"value", "bits"}:
        raise source.lacks("value or bits")
    if "protocol_id" not in found and protocol_id is None:
        raise source.lacks("protocol_id", " Add one, or pass --protocol ID.")

    columns = {name: found.get(name, _ABSENT) for name in REPORT_COLUMNS}
    kind = {name: column.type for name, column in columns.items()}
    given = source.select(columns)
    where = f"{source.path}, column report_date"
    date_order = settle_date_order(
        connection, given, "report_date", kind["report_date"], where=where, given=date_order
    )
    protocol = as_text("protocol_id", kind["protocol_id"])
    if protocol_id is not None:
        _refuse_other_protocols(connection, source.path, given, protocol, protocol_id)
        protocol = literal(protocol_id)
    value = as_integer("value", kind["value"])
    # An H3 id sent as a number is a raw location. It is stored as just another number out of range.
    converted = f"""
        select
            {protocol} as protocol_id,
            {as_date("report_date", kind["report_date"], date_order)} as report_date,
            {value} as value,
            {as_index_list("bits", kind["bits"])} as bits,
            {as_uuid("report_id", kind["report_id"])} as report_id,
            {unless_missing(as_text("fingerprint", kind["fingerprint"]))} as fingerprint,
            {unless_missing(as_text("device_id", kind["device_id"]))} as device_id,
            {ROW_NUMBER} as load_position
        from ({given})
    """
    hidden = f"select * replace (if(value >= {_LEAST_H3_ID}, {2**63 - 1}, value) as value) from ({converted})"
    return ReportFile(given, hidden, frozenset(found))


def _refuse_other_protocols(
    connection: Connection, path: Path, given: str, protocol: str, expected: str
) -> None:
    query = f"select {ROW_NUMBER}, {protocol} from ({given}) where {protocol} <> {literal(expected)} limit 1"
    if other := connection.execute(query).fetchone():
        raise InvalidInput(
            f"{path}, row {other[0]}: the protocol_id is {shown(other[1])}, but --protocol says "
            f"{shown(expected)}. Leave out --protocol to keep the file's own ids."
        )
