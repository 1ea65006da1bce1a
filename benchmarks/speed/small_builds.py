"""What `geoldp build` of a small project costs with nothing new, and with new reports."""

import shutil
from collections.abc import Iterator
from statistics import median

import h3
import numpy as np
import pandas as pd

from benchmarks.speed.baseline import one_model_run
from benchmarks.speed.commands import geoldp
from benchmarks.speed.rows import Row
from benchmarks.speed.server import Setup
from geoldp import Alphabet, Protocol
from geoldp.project.scaffold import create_project
from geoldp.project.seeds.store import add_alphabets, add_protocols

N_REPORTS, DAYS = 2000, 14
ALPHABETS = {
    "a survey of 5 answers": Alphabet.from_labels("answers", list("abcde")),
    "a smoothed map of 128 cells": Alphabet.from_h3(
        "city", h3.grid_disk(h3.latlng_to_cell(40.75, -74, 8), 6)
    ),
}


def small(setup: Setup) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    for label, alphabet in ALPHABETS.items():
        project = create_project(setup.folder / "small")
        protocol = Protocol.create("small", [alphabet], epsilon=2)
        add_alphabets(project, [alphabet])
        add_protocols(project, [protocol])
        runs = []
        for _ in range(setup.repeats + 1):
            reports = {
                "protocol_id": protocol.id,
                "report_date": np.datetime64("2026-01-05") + rng.integers(DAYS, size=N_REPORTS),
                "value": protocol.randomize((protocol.size * rng.random(N_REPORTS) ** 3).astype(np.int64)),
                "report_id": [rng.bytes(16).hex() for _ in range(N_REPORTS)],
            }
            pd.DataFrame(reports).to_csv(project.root / "reports.csv", index=False)
            geoldp(project.root, "load reports.csv")
            costs = (
                geoldp(project.root, "build"),
                geoldp(project.root, "build"),
                one_model_run(setup.folder),
            )
            runs.append([cost.cpu_seconds for cost in costs])
        new, unchanged, baseline = map(median, zip(*runs[1:], strict=True))  # the first builds everything
        for work, ours, limit in (("nothing new", unchanged, 0.4), ("new reports", new, 2.5)):
            yield Row.at_most(
                f"A build of {label} with {work}, against one model", ours, baseline, "CPU s", limit
            )
        shutil.rmtree(project.root)
