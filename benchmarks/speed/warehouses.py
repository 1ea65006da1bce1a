"""Projects filled with randomized reports, and the time that a build of them takes."""

import shutil
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from benchmarks.speed.commands import geoldp
from geoldp import Alphabet, Protocol
from geoldp.building.build import build
from geoldp.device.randomness import RandomSource
from geoldp.project.scaffold import create_project
from geoldp.project.seeds.store import add_alphabets, add_protocols
from geoldp.simulation.reports import payload_array, random_uuids

CELLS, EPSILON, DAYS = 1000, 2, 28
RESENT_SHARE = 0.01


class Bench:
    def __init__(self, folder: Path, mechanism: str, memory_limit: str | None = None) -> None:
        self.project = create_project(folder)
        alphabet = Alphabet.from_labels("cells", [f"cell {index}" for index in range(CELLS)])
        self.protocol = Protocol.create("speed", [alphabet], mechanism=mechanism, epsilon=EPSILON)
        add_alphabets(self.project, [alphabet])
        add_protocols(self.project, [self.protocol])
        if memory_limit:
            profile = folder / "profiles.yml"
            profile.write_text(
                profile.read_text().replace("# memory_limit: 2GB", f"memory_limit: {memory_limit}")
            )
        self.n_reports = 0
        build(self.project)

    def add_days(self, days: range, n_a_day: int, *, with_ids: bool) -> None:
        """With ids, the last 1% of each day's reports are resends of its first."""
        rng = np.random.default_rng(days.start)
        n_resent = round(n_a_day * RESENT_SHARE) if with_ids else 0
        n_fresh = n_a_day - n_resent
        payload = self.protocol.mechanism.payload
        with duckdb.connect(self.project.warehouse) as connection:
            for day in days:
                cells = (CELLS * rng.random(n_fresh) ** 3).astype(np.int64)
                ids = random_uuids(RandomSource.secure(), n_fresh) if with_ids else pa.nulls(n_fresh)
                fresh = pa.table({payload: payload_array(self.protocol.randomize(cells)), "report_id": ids})
                drawn = pa.concat_tables([fresh, fresh[:n_resent]])
                connection.register("drawn", drawn.append_column("load_position", [np.arange(n_a_day)]))
                connection.execute(
                    """
                    insert into ldp_reports by name
                    select
                        *, $id as protocol_id, $fingerprint as fingerprint,
                        date '2026-01-05' + $day as report_date, timezone('UTC', now()) as loaded_at
                    from drawn
                    """,
                    {"id": self.protocol.id, "fingerprint": self.protocol.fingerprint, "day": day},
                )
        self.n_reports += len(days) * n_fresh

    def spoil_each_day(self) -> None:
        """Adds one list that does not ascend to every day, so that each day's lists are read twice."""
        with duckdb.connect(self.project.warehouse) as connection:
            connection.execute(
                "insert into ldp_reports by name "
                "select distinct protocol_id, report_date, [2, 1] as bits from ldp_reports"
            )

    def time_build(self) -> float:
        """The seconds that all of `geoldp build --full-refresh` takes."""
        seconds = geoldp(self.project.root, "build --full-refresh").seconds
        with duckdb.connect(self.project.warehouse) as connection:
            [(counted,)] = connection.sql(
                "select coalesce(sum(n_reports), 0) from ldp__cell_estimates where cell_index = 0"
            ).fetchall()
        if counted != self.n_reports:
            raise RuntimeError(f"The models counted {counted:,} of {self.n_reports:,} reports.")
        return seconds

    def time_query(self, sql: str) -> float:
        """On a new connection, as a build has."""
        with duckdb.connect(self.project.warehouse) as connection:
            start = time.perf_counter()
            connection.execute(f"create temporary table result as {sql}")
            return time.perf_counter() - start

    def remove(self) -> None:
        shutil.rmtree(self.project.root)
