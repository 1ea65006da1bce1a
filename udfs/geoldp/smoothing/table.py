"""The rows of ldp__smoothed_cells, for the periods whose inputs it has not seen."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import pyarrow as pa
from duckdb import ColumnExpression, ConstantExpression, DuckDBPyConnection, DuckDBPyRelation

from geoldp.smoothing import HISTORY_PERIODS
from geoldp.smoothing.estimates import Estimates

# Part of every digest. Raise it with any change to the results, so that stored periods are computed again.
METHOD_VERSION = 2
# Each answer to a product's other parts is a map of its own to fit.
MAX_SLICES = 64

_SCHEMA = pa.schema(
    {
        "protocol_id": pa.string(),
        "period_start": pa.date32(),
        "period_end": pa.date32(),
        "cell_index": pa.int32(),
        "cell": pa.string(),
        "smoothed_count": pa.float64(),
        "smoothed_share": pa.float64(),
        "input_digest": pa.string(),
    }
)

_MAPS = """
    with map_parts as (
        select
            protocol_id,
            min(part_position) as map_position, min(part_size) as map_size, min(alphabet_kind) as kind
        from ({protocol_parts})
        where alphabet_kind in ('h3', 'districts')
        group by protocol_id
        having count(*) = 1
    )

    select
        protocol_id, kind, map_position,
        product(if(part_position > map_position, part_size, 1))::integer as stride,
        memo_epsilon is not null as is_memoized
    from ({protocol_parts})
    inner join map_parts using (protocol_id)
    inner join ({protocols}) using (protocol_id)
    group by protocol_id, kind, map_position, map_size, memo_epsilon
    having product(part_size) <= {max_slices} * map_size
    order by protocol_id
"""

_PERIODS = """
    select period_start, period_end, signature
    from ({cell_estimates})
    where protocol_id = ? and cell_index = 0
    order by period_start
"""

_ESTIMATES = """
    list(estimated_count order by cell_index),
    min(estimated_total), min(variance_constant), min(variance_linear), min(variance_quadratic)
"""


@dataclass(frozen=True)
class Inputs:
    """The intermediate models of these names."""

    protocols: DuckDBPyRelation
    protocol_parts: DuckDBPyRelation
    cells: DuckDBPyRelation
    cell_estimates: DuckDBPyRelation


@dataclass(frozen=True)
class _Map:
    id: str
    kind: str
    position: int  # of the map among the protocol's parts, from 1
    stride: int
    is_memoized: bool


@dataclass(frozen=True)
class _Period:
    start: date
    end: date
    signature: str

    def since(self, earlier: "_Period") -> int:
        """In periods by the calendar, so that a gap ages what lies before it."""
        length = (self.end - self.start).days
        if length < 28:
            return (self.start - earlier.start).days // length
        return 12 * (self.start.year - earlier.start.year) + self.start.month - earlier.start.month


@dataclass(frozen=True)
class _Task:
    period: _Period
    window: dict[int, _Period] | None  # earlier periods by their age, or none if nothing is to be borrowed

    @property
    def digest(self) -> str:
        """It starts with the period's signature, by which the model's hook finds outdated rows."""
        rest = hashlib.sha256(repr((METHOD_VERSION, self)).encode()).hexdigest()[:16]
        return f"{self.period.signature}-{rest}"


def smooth_changed_periods(
    connection: DuckDBPyConnection, inputs: Inputs, stored: str | None, *, history: bool
) -> pa.Table:
    """`stored` names the table that an earlier run wrote, if there is one.

    Signatures alone say what is stale, and only those periods and their windows are read.
    """
    queries = {name: relation.sql_query() for name, relation in vars(inputs).items()}
    held = f"select protocol_id, period_start, input_digest from {stored} where cell_index = 0"
    known = set(connection.sql(held).fetchall() if stored else [])
    batches: list[pa.RecordBatch] = []
    for row in connection.sql(_MAPS.format(max_slices=MAX_SLICES, **queries)).fetchall():
        protocol = _Map(*row)
        rows = connection.execute(_PERIODS.format(**queries), [protocol.id]).fetchall()
        # A memoized device sends the same noise again, which history would take for the truth.
        tasks = _tasks([_Period(*row) for row in rows], history and not protocol.is_memoized)
        if stale := [task for task in tasks if (protocol.id, task.period.start, task.digest) not in known]:
            batches += _smooth_each(inputs, protocol, stale)
    return pa.Table.from_batches(batches, _SCHEMA)


def _tasks(periods: Sequence[_Period], borrows: bool) -> Iterator[_Task]:
    for i, period in enumerate(periods):
        before = periods[max(i - HISTORY_PERIODS, 0) : i]
        window = {age: earlier for earlier in before if (age := period.since(earlier)) <= HISTORY_PERIODS}
        yield _Task(period, window if borrows else None)


def _smooth_each(inputs: Inputs, protocol: _Map, tasks: Sequence[_Task]) -> Iterator[pa.RecordBatch]:
    # scipy is slow to import, and a build often has nothing to smooth.
    from geoldp.smoothing.geography import Geography
    from geoldp.smoothing.smooth import smooth, smooth_with_history

    is_own = ColumnExpression("protocol_id") == ConstantExpression(protocol.id)
    cells, part = inputs.cells.filter(is_own), f"part_{protocol.position}"
    names = cells.order("cell_index").select("cell").to_arrow_table()["cell"].combine_chunks()
    places = cells.select(f"{part}_index, {part}_value").distinct().order(f"{part}_index").fetchall()
    make_geography = Geography.of if protocol.kind == "h3" else Geography.of_districts
    geography = make_geography([place for _, place in places])

    # Tasks are in order of time, so each period is read once, and few are held.
    @lru_cache(2 * HISTORY_PERIODS)
    def read(period: _Period) -> Estimates:
        rows = inputs.cell_estimates.filter(is_own).filter(f"period_start = date '{period.start}'")
        [(counts, *total_and_variance)] = rows.aggregate(_ESTIMATES).fetchall()
        return Estimates(np.array(counts), *total_and_variance)

    for task in tasks:
        earlier = {age: read(period) for age, period in (task.window or {}).items()}
        estimates = read(task.period)
        if task.window is None:
            counts = smooth(geography, estimates, protocol.stride)
        else:
            counts = smooth_with_history(geography, estimates, earlier, protocol.stride)
        columns = [
            *(pa.repeat(value, len(names)) for value in (protocol.id, task.period.start, task.period.end)),
            *(np.arange(len(names)), names, counts, counts / estimates.total),
            pa.repeat(task.digest, len(names)),
        ]
        yield pa.record_batch(columns, schema=_SCHEMA)
