"""What a build costs with a long history behind it, as a whole command."""

import datetime
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from unittest.mock import patch

import duckdb
import h3
import numpy as np
import pyarrow as pa

from benchmarks.speed.commands import geoldp
from benchmarks.speed.rows import Row
from benchmarks.speed.server import Setup
from geoldp import Alphabet, Protocol
from geoldp.building.build import build
from geoldp.project import Project
from geoldp.project.scaffold import create_project
from geoldp.project.seeds.store import add_alphabets, add_protocols

FIRST_DAY = datetime.date(2024, 1, 1)
A_DAY, AN_HOUR = 20_000, 833


class City:
    """A daily map of 4,922 cells."""

    def __init__(self, folder: Path) -> None:
        cells = h3.grid_disk(h3.latlng_to_cell(40.75, -73.98, 9), 40)
        alphabet = Alphabet.from_h3("city", cells)
        self.project: Project = create_project(folder)
        self.protocol = Protocol.create("city", [alphabet], epsilon=2)
        self.rng = np.random.default_rng(1)
        add_alphabets(self.project, [alphabet])
        add_protocols(self.project, [self.protocol])

    def add(self, days: range, n_a_day: int) -> None:
        n = len(days) * n_a_day
        reports = {
            "report_date": np.datetime64(FIRST_DAY) + np.repeat(days, n_a_day),
            "value": self.protocol.randomize((self.protocol.size * self.rng.random(n) ** 6).astype(np.int64)),
        }
        with duckdb.connect(self.project.warehouse) as connection:
            connection.register("drawn", pa.table(reports))
            connection.execute(
                """insert into ldp_reports by name
                select *, 'city' as protocol_id, $1 as fingerprint, uuid() as report_id,
                    timezone('UTC', now()) as loaded_at
                from drawn""",
                [self.protocol.fingerprint],
            )

    def catch_up(self) -> None:
        """An untimed build. Smoothing 300 days takes long, and no later build reads the stored counts."""
        with patch("geoldp.smoothing.smooth.smooth_with_history", lambda _, given, *__: given.counts.clip(0)):
            build(self.project, "day")

    def smooth(self, is_on: bool) -> None:
        path = self.project.root / "dbt_project.yml"
        path.write_text(path.read_text().replace(f"ing: {not is_on}".lower(), f"ing: {is_on}".lower()))


def hourly(setup: Setup) -> Iterator[Row]:
    city, costs, n_days = City(setup.folder / "city"), {}, 0
    for history in (30, 300):
        city.add(range(n_days, history), A_DAY)
        n_days = history
        for is_smoothed in (False, True):
            city.smooth(is_smoothed)
            city.catch_up()
            runs = []
            for _ in range(setup.repeats):
                city.add(range(history, history + 1), AN_HOUR)
                runs.append(geoldp(city.project.root, "build"))
            if history == 300 and not is_smoothed:
                whole = geoldp(city.project.root, "build --full-refresh").cpu_seconds
            costs[history, is_smoothed] = (
                median(run.cpu_seconds for run in runs),
                max(run.gigabytes for run in runs),
            )
    for is_smoothed in (False, True):
        work = f"An hour's reports after 300 days, smoothing {'on' if is_smoothed else 'off'}"
        (early, _), (late, memory) = costs[30, is_smoothed], costs[300, is_smoothed]
        yield Row.at_most(f"{work}, against the same after 30", late, early, "CPU s", 1.5)
        yield Row.at_most("Its memory", memory, 1, "GB", 1)
    work = "The hourly build after 300 days, against computing everything again"
    yield Row.at_most(work, costs[300, False][0], whole, "CPU s", 0.5)
    shutil.rmtree(city.project.root)
