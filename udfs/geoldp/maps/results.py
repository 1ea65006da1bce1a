"""One protocol's estimates, read from published.duckdb as arrays of periods by cells."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geoldp.device.errors import InvalidInput
from geoldp.files.engine import Connection, shown
from geoldp.published.reader import open_published

MAX_ESTIMATES = 5_000_000
SUPPRESSION_REASONS = {
    "not_significant": "It cannot be told from noise.",
    "below_floor": "It is under the protocol's floor.",
    "no_interval": "It has no interval that can be trusted.",
}
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Part:
    name: str
    kind: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Period:
    start: date
    end: date
    n_reports: int
    total: float
    counted_unit: str
    warnings: tuple[tuple[str, str], ...]  # Status and detail.

    @property
    def label(self) -> str:
        last = self.end - timedelta(days=1)
        ending = f"{last.day} {last:%b %Y}"
        if last == self.start:
            return ending
        year = "" if last.year == self.start.year else f" {self.start.year}"
        return f"{self.start.day} {self.start:%b}{year} to {ending}"


@dataclass(frozen=True)
class State:
    is_released: bool
    suppression_reason: str | None
    interval_note: str | None


@dataclass(frozen=True)
class Estimates:
    """Each array has a row for each period and a column for each cell; NaN stands for null."""

    count: Floats
    standard_error: Floats
    low: Floats
    high: Floats
    smoothed: Floats
    state: NDArray[np.int64]  # An index into states.
    states: tuple[State, ...]

    @property
    def is_released(self) -> NDArray[np.bool_]:
        return np.array([state.is_released for state in self.states])[self.state]


@dataclass(frozen=True)
class Results:
    protocol_id: str
    mechanism: str
    epsilon: float
    false_discovery_rate: float
    parts: tuple[Part, ...]
    periods: tuple[Period, ...]
    cells: Estimates
    margins: tuple[Estimates, ...]  # One for each part of a product, and none otherwise.


def read_results(published: Path, protocol_id: str, *, day: date | None, latest_only: bool) -> Results:
    """The period that holds `day`; without one, the latest period or all of them."""
    with open_published(published) as connection:
        return _read(connection, protocol_id, day, latest_only)


def _read(connection: Connection, protocol_id: str, day: date | None, latest_only: bool) -> Results:
    rows = connection.execute(
        "select protocol_id, mechanism, epsilon, false_discovery_rate from ldp__protocols order by 1"
    ).fetchall()
    protocols = {row[0]: row for row in rows}
    if protocol_id not in protocols:
        raise InvalidInput(
            f"The last build has no protocol {shown(protocol_id)}. It has: {', '.join(protocols) or 'none'}. "
            "Run `geoldp build` after adding one."
        )
    _, mechanism, epsilon, rate = protocols[protocol_id]
    parts = _parts(connection, protocol_id)
    periods = _periods(connection, protocol_id)
    if day is not None:
        held = [period for period in periods if period.start <= day < period.end]
        if not held:
            raise InvalidInput(
                f"No period with reports for {protocol_id} holds {day}. "
                f"The first starts on {periods[0].start} and the last on {periods[-1].start}."
            )
        periods = held
    elif latest_only:
        periods = periods[-1:]
    sizes = [len(part.values) for part in parts]
    if len(periods) * np.prod(sizes) > MAX_ESTIMATES:
        raise InvalidInput(
            f"{len(periods):,} periods of {np.prod(sizes):,} cells are more than the {MAX_ESTIMATES:,} "
            "estimates that a page may hold. Choose one with --period, or build with a longer period."
        )
    scope = {"id": protocol_id, "first": periods[0].start, "last": periods[-1].start}
    cells = _cells(connection, scope, len(periods))
    margins = []
    for place, part in enumerate(parts if len(parts) > 1 else ()):
        others = tuple(axis + 1 for axis in range(len(parts)) if axis != place)
        smoothed = cells.smoothed.reshape(-1, *sizes).sum(axis=others)
        margins.append(_margin(connection, scope | {"part": part.name}, smoothed))
    return Results(protocol_id, mechanism, float(epsilon), rate, parts, tuple(periods), cells, tuple(margins))


def _parts(connection: Connection, protocol_id: str) -> tuple[Part, ...]:
    parts = []
    for position, name, kind in connection.execute(
        "select part_position, part_name, alphabet_kind from ldp__protocol_parts "
        "where protocol_id = ? order by 1",
        [protocol_id],
    ).fetchall():
        values = connection.execute(
            f"select distinct part_{position}_index, part_{position}_value from ldp__cells "
            "where protocol_id = ? order by 1",
            [protocol_id],
        ).fetchall()
        parts.append(Part(name, kind, tuple(value for _, value in values)))
    return tuple(parts)


def _periods(connection: Connection, protocol_id: str) -> list[Period]:
    health = connection.execute(
        """select cast(period_start as date), status, detail from ldp__health
        where protocol_id = ? and status <> 'ok' order by status, check_name""",
        [protocol_id],
    ).fetchall()
    rows = connection.execute(
        """select cast(period_start as date), cast(period_end as date), n_reports, estimated_total,
        counted_unit from ldp__cell_estimates where protocol_id = ? and cell_index = 0 order by 1""",
        [protocol_id],
    ).fetchall()
    if not rows:
        raise InvalidInput(
            f"The last build counted no report for {protocol_id}. Load some and run `geoldp build`; "
            "ldp__rejections shows any that were rejected."
        )
    return [
        Period(
            start,
            end,
            int(n),
            float(total),
            unit,
            tuple(row[1:] for row in health if row[0] in (start, None)),
        )
        for start, end, n, total, unit in rows
    ]


_IN_SCOPE = "protocol_id = $id and period_start between $first and $last"
_NUMBERS = ("estimated_count", "standard_error", "ci_low", "ci_high")


def _cells(connection: Connection, scope: dict[str, object], n_periods: int) -> Estimates:
    keys = "using (protocol_id, period_start, cell_index)"
    has_smoothed = connection.execute(
        "from information_schema.tables where table_name = 'ldp__smoothed_cells'"
    ).fetchall()
    query = f"""
        select {", ".join(f"estimates.{name}" for name in _NUMBERS)}, estimates.interval_note,
            released.is_released, released.suppression_reason,
            {"smoothed_count" if has_smoothed else "cast(null as double)"} as smoothed_count
        from ldp__cell_estimates as estimates
        inner join ldp__released_cells as released {keys}
        {f"left join ldp__smoothed_cells {keys}" if has_smoothed else ""}
        where {_IN_SCOPE} order by period_start, cell_index
    """
    return _estimates(connection, query, scope, n_periods)


def _margin(connection: Connection, scope: dict[str, object], smoothed: Floats) -> Estimates:
    query = f"""
        select {", ".join(_NUMBERS)}, interval_note, is_released,
            cast(null as varchar) as suppression_reason, cast(null as double) as smoothed_count
        from ldp__margins where {_IN_SCOPE} and part_name = $part order by period_start, part_index
    """
    return replace(_estimates(connection, query, scope, len(smoothed)), smoothed=smoothed)


def _estimates(connection: Connection, query: str, scope: dict[str, object], n_periods: int) -> Estimates:
    table = connection.sql(query, params=scope).to_arrow_table()
    count, standard_error, low, high, smoothed = (
        np.array(table[name], dtype=np.float64).reshape(n_periods, -1)
        for name in (*_NUMBERS, "smoothed_count")
    )
    choices = [
        table[name].combine_chunks().dictionary_encode(null_encoding="encode")
        for name in ("is_released", "suppression_reason", "interval_note")
    ]
    shape = [len(choice.dictionary) for choice in choices]
    used, state = np.unique(
        np.ravel_multi_index([np.array(c.indices) for c in choices], shape), return_inverse=True
    )
    states = []
    for indices in zip(*np.unravel_index(used, shape), strict=True):
        is_released, reason, note = (c.dictionary[i].as_py() for c, i in zip(choices, indices, strict=True))
        states.append(State(bool(is_released), reason, note))
    return Estimates(count, standard_error, low, high, smoothed, state.reshape(n_periods, -1), tuple(states))
