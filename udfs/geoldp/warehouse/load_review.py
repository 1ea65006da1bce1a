"""Naming a file's unreadable values before its load commits: the warehouse keeps only nulls for them."""

from datetime import datetime
from pathlib import Path

from geoldp.device.errors import InvalidInput
from geoldp.files.engine import Connection, shown
from geoldp.files.source import ROW_NUMBER
from geoldp.warehouse.report_file import ReportFile

_NO_PAYLOAD = "value is null and bits is null"
_DATE = "cast(report_date as varchar)"
_PAYLOAD = "coalesce(cast(value as varchar), cast(bits as varchar))"
_WRITE_DATES = "Write dates like 2026-03-04."
_WRITE_PAYLOADS = "A value is a whole number with no thousands separator, and bits are a list such as [0, 3]."


def review(connection: Connection, path: Path, reports: ReportFile, loaded_at: datetime) -> tuple[str, ...]:
    """Warn of rows that will be rejected, and refuse a column that a spreadsheet has reformatted."""
    [(n_rows, n_undated, first_undated, n_malformed, first_malformed, largest)] = connection.execute(
        f"""select
            count(*),
            count(*) filter (report_date is null), min(load_position) filter (report_date is null),
            count(*) filter ({_NO_PAYLOAD}), min(load_position) filter ({_NO_PAYLOAD}),
            coalesce(max(value), 0)
        from ldp_reports where loaded_at = ?""",
        [loaded_at],
    ).fetchall()

    def example(column: str, row: int) -> str:
        query = f"select {column} from ({reports.given}) where {ROW_NUMBER} = {row} limit 1"
        [(text,)] = connection.execute(query).fetchall()
        return f"row {row} ({shown(text) if text else 'empty'})"

    def n_matching(column: str, pattern: str) -> int:
        query = f"select count(*) from ({reports.given}) where regexp_full_match({column}, '{pattern}')"
        return int(connection.execute(query).fetchall()[0][0])

    warnings = []
    if n_undated:
        first = example(_DATE, first_undated)
        if n_undated == n_rows and n_matching(_DATE, r"\d+([.,]\d+)?") == n_rows:
            raise InvalidInput(
                f"{path}, {first}: every report_date is a number, like a spreadsheet's serial numbers. "
                + _WRITE_DATES
            )
        warnings.append(
            f"{_rows(n_undated)} no readable date and will be rejected, first {first}. {_WRITE_DATES}"
        )
    if n_malformed:
        first = example(_PAYLOAD, first_malformed)
        # Rejecting just these rows would drop every index from 1,000 up, and bias all the estimates.
        grouped = "[1-9]\\d{0,2}([,. \u00a0\u202f]\\d{3})+"
        if n_malformed > 1 and largest < 1000 and n_matching(_PAYLOAD, grouped) == n_malformed:
            raise InvalidInput(
                f"{path}, {first}: values have thousands separators. Save them as plain digits."
            )
        warnings.append(
            f"{_rows(n_malformed)} no readable payload and will be rejected, first {first}. {_WRITE_PAYLOADS}"
        )
    return tuple(warnings)


def _rows(n: int) -> str:
    return "1 row has" if n == 1 else f"{n:,} rows have"
