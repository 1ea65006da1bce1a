"""One protocol's warehouse, in memory: the seeds and the raw table of a project, and the package's models."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geoldp.device.protocol import Protocol
from geoldp.files.engine import connect
from geoldp.files.frames import Frame
from geoldp.files.source import ROW_NUMBER
from geoldp.loading.load import store_rows
from geoldp.loading.report_file import Reading, open_reports
from geoldp.loading.review import review
from geoldp.project.models import Models
from geoldp.project.seeds.alphabets import ALPHABETS, alphabet_rows
from geoldp.project.seeds.protocols import PROTOCOLS
from geoldp.project.seeds.regions import REGIONS
from geoldp.project.seeds.seed_file import Layout
from geoldp.project.warehouse_format import make_current
from geoldp.results.published import Published

# Copies of an id rank as in a loaded file, by their day and then their row, but without the cost of a sort.
_POSITION = f"(coalesce(report_date, date '9999-12-31') - date '0001-01-01') * {2**40} + {ROW_NUMBER}"
_LOWER_CASE = 0x2020202020202020
_TEXTS = (pa.string(), pa.large_string(), pa.string_view())


class MemoryWarehouse:
    def __init__(
        self,
        protocol: Protocol,
        settings: Mapping[str, str],
        regions: Iterable[Mapping[str, str]],
        period: str,
    ) -> None:
        self.connection = connect()
        # DuckDB would otherwise spill reports into a folder beside the notebook.
        self.connection.execute("set temp_directory = ''")
        make_current(self.connection)
        alphabets = dict.fromkeys(protocol.alphabets)
        self._seed(ALPHABETS, (row for alphabet in alphabets for row in alphabet_rows(alphabet)))
        self._seed(PROTOCOLS, [{**protocol.to_row(), **settings}])
        self._seed(REGIONS, regions)
        # These seeds come from objects that checked themselves, so the slow check of edited ones is left out.
        self.connection.execute("create table int_ldp__seed_check (depth integer, problem varchar)")
        self.connection.execute("create table ldp__build as select ? as period", [period])
        variables = {"ldp_period": period, REGIONS.name: REGIONS.name, "ldp_smoothing_history": True}
        self.models = Models(self.connection, variables)

    def load(self, given: Path | Frame, reading: Reading) -> tuple[str, ...]:
        """Stores the rows as `geoldp load` does, but unsorted, and returns its warnings."""
        given = _without_lone_ids(given) if isinstance(given, Frame) else given
        with open_reports(self.connection, given, reading) as reports:
            rows = f"select * exclude ({ROW_NUMBER}), {_POSITION} as load_position from ({reports.converted})"
            n_rows = store_rows(reports, rows, datetime.combine(datetime.now(UTC), time.min))
            warnings = review(reports, "from ldp_reports", n_rows)
        self.connection.unregister("ldp_frame")
        return warnings

    def published(self, tables: Iterable[str] | None) -> Published:
        """With these of the published tables, or with all of them."""
        marts = self.models.marts
        for name in marts if tables is None else tables:
            if name in marts:
                self.models.ref(name)
        return Published(self.connection)

    def store_functions(self) -> None:
        """Creates the functions of a published file, and the tables that they name."""
        for function in self.models.macros.ldp_stored_functions():
            self.published(re.findall(r"ldp__\w+", function["body"]))
            self.connection.execute(
                f"create macro if not exists {function['signature']} as {function['body']}"
            )

    def _seed(self, layout: Layout, rows: Iterable[Mapping[str, str]]) -> None:
        schema = pa.schema((name, pa.string()) for name in (*layout.required, *layout.optional))
        self.connection.from_arrow(pa.Table.from_pylist(list(rows), schema)).create(layout.name)


def _without_lone_ids(frame: Frame) -> Frame:
    """An id only finds resends, and parsing and grouping them all would take a third of the time.

    So where all are written like UUIDs, one is kept only if another has the same last eight digits.
    """
    place = frame.table.schema.get_field_index("report_id")
    if place < 0 or frame.table[place].null_count or frame.table[place].type not in _TEXTS:
        return frame
    ids, endings = frame.table[place].cast(pa.large_string()), [np.empty(0, np.uint64)]
    if pc.min_max(pc.binary_length(ids)).as_py() != {"min": 36, "max": 36}:
        return frame
    for chunk in filter(len, ids.chunks):
        _, offsets, data = chunk.buffers()
        start = np.frombuffer(offsets, np.int64)[chunk.offset]
        letters = np.frombuffer(data, np.uint8, 36 * len(chunk), start).reshape(-1, 36)
        if not (letters[:, 8:24:5] == ord("-")).all():
            return frame
        endings.append(letters[:, 28:].view(np.uint64)[:, 0] | np.uint64(_LOWER_CASE))
    keys = np.concatenate(endings)
    ordered = np.sort(keys)
    is_shared = pc.is_in(keys, pa.array(ordered[1:][ordered[1:] == ordered[:-1]]))
    kept = ids.take(pc.if_else(is_shared, np.arange(len(ids)), None))
    return Frame(frame.name, frame.table.set_column(place, "report_id", kept))
