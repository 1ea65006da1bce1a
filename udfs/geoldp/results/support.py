"""A protocol's support counts, summed over its published periods."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from geoldp.device.calendar import day_number
from geoldp.device.errors import InvalidInput
from geoldp.device.protocol import Protocol
from geoldp.results.published import open_published


@dataclass(frozen=True)
class Support:
    counts: list[int]  # For each cell.
    n_reports: int
    n_cap_periods: int  # With reports. Days, where the protocol has no cap.


def read_support(path: Path, protocol: Protocol, since: date | None) -> Support:
    """Over the period that holds `since`, and those after it."""
    scope = protocol.id, since or date.min
    with open_published(path) as published:
        built = published.rows("select fingerprint from ldp__protocols where protocol_id = ?", protocol.id)
        rows = published.rows(
            """select sum(support_count), sum(n_reports) from ldp__cell_estimates
            where protocol_id = ? and period_end > ? group by cell_index order by cell_index""",
            *scope,
        )
        days = published.rows(
            """select distinct report_date from ldp__daily_tallies
            where protocol_id = ? and period_end > ? and n_reports > 0""",
            *scope,
        )
    if built and built != [(protocol.fingerprint,)]:
        raise InvalidInput(f"Protocol {protocol.id} has changed since the last build. Run `geoldp build`.")
    if not rows:
        when = f"a period that reaches {since}" if since else "any period"
        raise InvalidInput(
            f"The last build has no reports of protocol {protocol.id} in {when}. "
            "Load some and run `geoldp build`."
        )
    starts = protocol.calendar.period_start(
        [day_number(day) for (day,) in days], protocol.report_period or "day"
    )
    return Support([count for count, _ in rows], rows[0][1], len(set(starts.tolist())))
