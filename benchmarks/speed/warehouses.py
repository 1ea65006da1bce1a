"""Projects filled with randomized reports, and the time that dbt spends on them."""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from geoldp import Alphabet, Protocol
from geoldp.authoring.seeds import add_alphabets, add_protocols
from geoldp.simulation.reports import payload_array
from geoldp.warehouse.scaffold import create_project

CELLS, EPSILON, DAYS = 1000, 2, 28
RESENT_SHARE = 0.01
SCRIPTS = Path(sys.executable).parent
# Every model that reads reports or their tallies on the way to the estimates.
RAW_TO_ESTIMATES = "stg_ldp__reports+,+ldp__cell_estimates"


@dataclass(frozen=True)
class Timing:
    in_models: float
    whole_command: float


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
        self._dbt("build", "--select", "+ldp__cell_estimates", "--indirect-selection", "empty")

    def add_days(self, days: range, n_a_day: int, *, with_ids: bool) -> None:
        """With ids, the last 1% of each day's reports are resends of its first."""
        rng = np.random.default_rng(days.start)
        n_resent = round(n_a_day * RESENT_SHARE) if with_ids else 0
        n_fresh = n_a_day - n_resent
        report_id = "cast(md5(concat($day, ' ', number)) as uuid)" if with_ids else "null"
        with duckdb.connect(self.project.warehouse) as connection:
            for day in days:
                cells = (CELLS * rng.random(n_fresh) ** 3).astype(np.int64)
                number = np.arange(n_a_day) % n_fresh
                payload = payload_array(self.protocol.randomize(cells)).take(number)
                connection.register(
                    "drawn", pa.table({"number": number, "payload": payload, "place": np.arange(n_a_day)})
                )
                connection.execute(
                    f"""
                    insert into ldp_reports by name
                    select
                        $id as protocol_id, $fingerprint as fingerprint,
                        date '2026-01-05' + $day as report_date,
                        payload as {self.protocol.mechanism.payload}, {report_id} as report_id,
                        (date '2026-01-06' + $day)::timestamp as loaded_at, place as load_position
                    from drawn
                    """,
                    {"id": self.protocol.id, "fingerprint": self.protocol.fingerprint, "day": day},
                )
        self.n_reports += len(days) * n_fresh

    def time_models(self, *, full_refresh: bool) -> Timing:
        """On one dbt thread, so that the models' times add up. Each query still uses every core."""
        flags = ["--full-refresh"] if full_refresh else []
        seconds = self._dbt("run", "--select", RAW_TO_ESTIMATES, "--threads", "1", *flags)
        results = json.loads((self.project.root / "target" / "run_results.json").read_text())["results"]
        with duckdb.connect(self.project.warehouse) as connection:
            [(counted,)] = connection.sql(
                "select coalesce(sum(n_reports), 0) from ldp__cell_estimates where cell_index = 0"
            ).fetchall()
        if counted != self.n_reports:
            raise RuntimeError(f"The models counted {counted:,} of {self.n_reports:,} reports.")
        return Timing(sum(result["execution_time"] for result in results), seconds)

    def time_query(self, sql: str, repeats: int) -> float:
        """Each run on a new connection, as a build has."""
        times = []
        for _ in range(repeats):
            with duckdb.connect(self.project.warehouse) as connection:
                start = time.perf_counter()
                connection.execute(f"create temporary table result as {sql}")
                times.append(time.perf_counter() - start)
        return float(np.median(times))

    def time_build(self) -> float:
        return timed([SCRIPTS / "geoldp", "build", "--full-refresh"], self.project.root)

    def remove(self) -> None:
        shutil.rmtree(self.project.root)

    def _dbt(self, *arguments: str) -> float:
        return timed([SCRIPTS / "dbt", *arguments], self.project.root)


def timed(command: list[str | Path], folder: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return time.perf_counter() - start
