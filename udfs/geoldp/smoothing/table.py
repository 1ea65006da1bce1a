"""The rows of ldp__smoothed_cells, for the periods whose inputs it has not seen."""

from collections.abc import Iterator

import duckdb
import numpy as np
import pyarrow as pa

from geoldp.smoothing.estimates import Estimates

# Part of every digest. Raise it with any change to the results, so that stored periods are computed again.
METHOD_VERSION = 1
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

_CHANGED_PERIODS = """
    with map_parts as (
        select protocol_id, min(part_position) as map_position, min(part_size) as map_size
        from {parts}
        where alphabet_kind = 'h3'
        group by all
        having count(*) = 1
    ),

    maps as (
        select
            protocol_id, map_position,
            product(if(part_position > map_position, part_size, 1))::integer as stride
        from {parts}
        inner join map_parts using (protocol_id)
        group by protocol_id, map_position, map_size
        having product(part_size) <= {max_slices} * map_size
    ),

    hexagons as (
        select protocol_id, stride, list(cell order by map_index) as map_cells
        from (
            select distinct
                protocol_id, stride,
                [part_1_index, part_2_index, part_3_index, part_4_index][map_position] as map_index,
                [part_1_value, part_2_value, part_3_value, part_4_value][map_position] as cell
            from {cells}
            inner join maps using (protocol_id)
        )
        group by all
    ),

    periods as (
        select
            protocol_id, period_start, period_end,
            list(cell order by cell_index) as cells,
            list(estimated_count order by cell_index) as counts,
            [min(estimated_total), min(variance_constant), min(variance_linear), min(variance_quadratic)]
                as law,
            md5(({version}, period_end, cells, counts, law)::varchar) as input_digest
        from {variances}
        semi join maps using (protocol_id)
        group by protocol_id, period_start, period_end
    )

    from periods
    anti join ({stored}) using (protocol_id, period_start, input_digest)
    inner join hexagons using (protocol_id)
    order by protocol_id, period_start
"""


def smooth_changed_periods(
    connection: duckdb.DuckDBPyConnection,
    variances: duckdb.DuckDBPyRelation,
    parts: duckdb.DuckDBPyRelation,
    cells: duckdb.DuckDBPyRelation,
    stored: str | None,
) -> pa.Table:
    """`stored` names the table that an earlier run wrote, if there is one."""
    query = _CHANGED_PERIODS.format(
        version=METHOD_VERSION,
        max_slices=MAX_SLICES,
        variances=f"({variances.sql_query()})",
        parts=f"({parts.sql_query()})",
        cells=f"({cells.sql_query()})",
        stored=f"select distinct protocol_id, period_start, input_digest from {stored}"
        if stored
        else "select '' as protocol_id, null::date as period_start, '' as input_digest",
    )
    periods = connection.sql(query).to_arrow_table()
    return pa.Table.from_batches(_smooth_each(periods) if len(periods) else [], _SCHEMA)


def _smooth_each(periods: pa.Table) -> Iterator[pa.RecordBatch]:
    # scipy is slow to import, and a build often has nothing to smooth.
    from geoldp.smoothing.geography import Geography
    from geoldp.smoothing.slices import smooth_slices

    map_cells: list[str] = []
    for row in range(len(periods)):
        [period] = periods.slice(row, 1).to_pylist()
        cells = period["cells"]
        if period["map_cells"] != map_cells:
            map_cells = period["map_cells"]
            geography = Geography.of(map_cells)
        estimates = Estimates(np.array(period["counts"]), *period["law"])
        counts = smooth_slices(geography, estimates, period["stride"])
        columns = {"cell_index": np.arange(len(cells)), "cell": cells}
        columns |= {"smoothed_count": counts, "smoothed_share": counts / estimates.total}
        columns |= {name: [period[name]] * len(cells) for name in _SCHEMA.names if name not in columns}
        yield pa.RecordBatch.from_pydict(columns, _SCHEMA)
