"""`geoldp.estimate` of a DataFrame, beside a one-model `dbt run` and the peers' servers."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed.baseline import one_model_run
from benchmarks.speed.client import CELLS, EPSILON
from benchmarks.speed.rows import Row
from benchmarks.speed.server import Setup

N_REPORTS, LIMIT = 1_000_000, 0.3
SHAPES = {"ids": "with ids and fingerprints", "bare": "of three columns"}


def estimate(setup: Setup) -> Iterator[Row]:
    """Each figure is the first call in a new process, which has made the reports and imported geoldp."""
    n_reports = round(N_REPORTS * setup.scale)
    for shape, words in SHAPES.items():
        pairs = []
        for _ in range(setup.repeats):
            command = [sys.executable, "-m", __name__, shape, str(n_reports)]
            ours = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            pairs.append((ours, one_model_run(setup.folder).cpu_seconds))
        ours, baseline = map(median, zip(*pairs, strict=True))
        work = f"`geoldp.estimate`, {n_reports:,} reports {words}"
        yield Row.at_most(f"{work}, against a one-model run", ours, baseline, "CPU s", LIMIT)
        peer = setup.peer_seconds["optimal"] * n_reports
        yield Row.at_most("The same, against the fastest peer's server", ours, peer, "CPU s", 1)


def _first_call(shape: str, n_reports: int) -> float:
    import numpy as np

    from geoldp import define_alphabet, define_protocol, estimate, simulate

    rng = np.random.default_rng(0)
    protocol = define_protocol("speed", define_alphabet("cell", buckets=range(1, CELLS)), epsilon=EPSILON)
    days = np.datetime64("2026-01-05") + rng.integers(7, size=n_reports)
    reports = simulate({"cell": rng.integers(CELLS, size=n_reports), "date": days}, protocol, seed=1)
    if shape == "bare":
        reports = reports[["protocol_id", "report_date", "value"]]
    start = time.process_time()
    estimates = estimate(reports, protocol)
    seconds = time.process_time() - start
    if estimates.n_reports.tolist() != [n_reports] * CELLS:
        raise RuntimeError("Not every report was counted.")
    return seconds


if __name__ == "__main__":
    print(_first_call(sys.argv[1], int(sys.argv[2])))
