"""Runs the trials through the dbt models, each as one day of its protocol, in a single build."""

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.accuracy.trials import Trial
from geoldp.device.errors import GeoldpError
from geoldp.project import Project
from geoldp.seeds.store import add_alphabets, add_protocols
from geoldp.smoothing.estimates import Floats
from geoldp.warehouse.scaffold import create_project
from geoldp.warehouse.store import open_warehouse

SMOOTHED, CONSISTENT = "geoldp smoothed", "geoldp consistent"
_COLUMNS = {
    SMOOTHED: ("ldp__smoothed_cells", "smoothed_count"),
    CONSISTENT: ("ldp__released_cells", "consistent_count"),
}
_FIRST_DAY = date(2000, 1, 1)


def our_shares(trials: list[Trial]) -> dict[str, list[Floats]]:
    """The trials' tallies stand in for ldp__daily_tallies, and every model after it runs as it ships."""
    protocols = {trial.protocol.id: trial.protocol for trial in trials}.values()
    with TemporaryDirectory() as folder:
        project = create_project(Path(folder) / "accuracy")
        add_alphabets(project, {protocol.alphabets[0] for protocol in protocols})
        add_protocols(project, protocols)
        with open_warehouse(project) as connection:
            connection.register("drawn", pd.concat(map(_tallies, range(len(trials)), trials)))
            connection.execute("create table ldp__daily_tallies as from drawn")
        _dbt(project, "seed")
        _dbt(project, "run", "--select", *(f"+{table}" for table, _ in _COLUMNS.values()))
        ends = np.cumsum([trial.protocol.size for trial in trials])[:-1]
        with open_warehouse(project) as connection:
            shares = {}
            for method, (table, column) in _COLUMNS.items():
                query = f"select {column} from {table} order by period_start, cell_index"
                counts = np.split(connection.sql(query).fetchnumpy()[column], ends)
                shares[method] = [count / trial.n for count, trial in zip(counts, trials, strict=True)]
    return shares


def _tallies(number: int, trial: Trial) -> pd.DataFrame:
    day = _FIRST_DAY + timedelta(days=number)
    return pd.DataFrame(
        {
            "protocol_id": trial.protocol.id,
            "report_date": day,
            "period_start": day,
            "period_end": day + timedelta(days=1),
            "payload_index": np.arange(trial.protocol.size),
            "n_reports": trial.n * (np.arange(trial.protocol.size) == 0),
            "n_votes": trial.subset_support,
        }
    )


def _dbt(project: Project, *arguments: str) -> None:
    dbt = Path(sys.executable).with_name("dbt")
    command = [str(dbt), *arguments, "--exclude", "ldp__daily_tallies", "--threads", "1"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    if done.returncode:
        raise GeoldpError(f"dbt {arguments[0]} failed:\n{done.stdout}{done.stderr}")
