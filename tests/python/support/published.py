"""A published file with chosen numbers, so that a test of the drawing knows what must appear."""

import subprocess
import sys
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import product

import duckdb
import numpy as np
import pandas as pd

FIRST_WEEK = date(2026, 3, 2)
MARGIN_OF_ERROR = 20
LEAST_RELEASED = 30


def _estimates(counts, totals, note):
    """Intervals reach MARGIN_OF_ERROR each way, and counts under LEAST_RELEASED are suppressed."""
    weeks, index = np.indices(counts.shape).reshape(2, -1)
    starts = pd.Timestamp(FIRST_WEEK) + pd.to_timedelta(7 * weeks, unit="D")
    count = counts.ravel()
    margin = np.nan if note else MARGIN_OF_ERROR
    return pd.DataFrame(
        {
            "protocol_id": "city",
            "period_start": starts,
            "period_end": starts + timedelta(days=7),
            "cell_index": index,
            "n_reports": totals[weeks].round(),
            "estimated_total": totals[weeks],
            "estimated_count": count,
            "standard_error": margin / 2,
            "ci_low": count - margin,
            "ci_high": count + margin,
            "interval_note": pd.array([note] * len(count), dtype="string"),
            "counted_unit": "check-ins",
            "is_released": (count >= LEAST_RELEASED) & (note is None),
            "suppression_reason": pd.array(
                np.where(count < LEAST_RELEASED, "below_floor", None), dtype="string"
            ),
        }
    )


def publish(folder, alphabets, counts, *, smoothed=None, health=(), note=None):
    """Make `folder` a project whose protocol `city` has a row of `counts` for each week."""
    counts = np.atleast_2d(np.asarray(counts, dtype=float))
    sizes = [alphabet.size for alphabet in alphabets]
    estimates = _estimates(counts, counts.sum(axis=1), note)
    cells = pd.DataFrame(list(product(*map(range, sizes))))
    cells.columns = [f"part_{place}_index" for place in range(1, len(sizes) + 1)]
    margins = []
    for place, alphabet in enumerate(alphabets, start=1):
        cells[f"part_{place}_value"] = np.array(alphabet.cells)[cells[f"part_{place}_index"]]
        others = tuple(axis for axis in range(1, len(sizes) + 1) if axis != place)
        margin = _estimates(counts.reshape(-1, *sizes).sum(axis=others), counts.sum(axis=1), note)
        margins.append(margin.rename(columns={"cell_index": "part_index"}).assign(part_name=alphabet.id))
    tables = {
        "protocols": pd.DataFrame(
            {"protocol_id": ["city"], "mechanism": "oue", "epsilon": 2.0, "false_discovery_rate": 0.1}
        ),
        "protocol_parts": pd.DataFrame(
            [("city", place, part.id, part.kind) for place, part in enumerate(alphabets, start=1)],
            columns=["protocol_id", "part_position", "part_name", "alphabet_kind"],
        ),
        "cells": cells.assign(protocol_id="city"),
        "cell_estimates": estimates,
        "released_cells": estimates,
        "margins": pd.concat(margins),
        "health": pd.DataFrame(
            [("city", FIRST_WEEK, "check", *row) for row in [("ok", "All is well."), *health]],
            columns=["protocol_id", "period_start", "check_name", "status", "detail"],
        ),
    }
    if smoothed is not None:
        tables["smoothed_cells"] = estimates.assign(smoothed_count=np.ravel(smoothed).astype(float))
    (folder / "dbt_project.yml").touch()
    with duckdb.connect(folder / "published.duckdb") as connection:
        for name, table in tables.items():
            connection.from_df(table).create(f"ldp__{name}")
    return folder / "published.duckdb"


@contextmanager
def held_for_writing(path):
    """Another process has the file open, as a SQL client does by default."""
    script = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as client:
        client.stdout.readline()
        yield
