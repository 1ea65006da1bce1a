"""A published file with chosen numbers, so that a test of the drawing knows what must appear."""

import subprocess
import sys
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import product

import duckdb
import h3
import numpy as np
import pandas as pd
import shapely

from geoldp.device.alphabet import Alphabet
from geoldp.geo.districts import district_alphabet

FIRST_WEEK = date(2026, 3, 2)
MARGIN_OF_ERROR = 20
LEAST_RELEASED = 30
STATEMENT = "Each report protects one check-in at epsilon 2. The worst case over a week is 14."
CENTRE = h3.latlng_to_cell(40.758, -73.9855, 8)
CITY = Alphabet.from_h3("place", h3.grid_disk(CENTRE, 1))
# Three squares in a row, from west to east.
SQUARES = {
    name: shapely.box(at / 50, 51, (at + 1) / 50, 51.0125)
    for at, name in enumerate(["Ash", "Birch", "Cedar"])
}
TOWN = district_alphabet("town", SQUARES)[0]


def week(number):
    return FIRST_WEEK + timedelta(weeks=number)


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


def _region_tables(alphabet, counts, totals, regions):
    members, estimates = [], []
    for region_set, groups in regions.items():
        for region, indices in groups.items():
            names = {"protocol_id": "city", "region_set": region_set, "region": region}
            fit = {"alphabet_id": alphabet.id, "outside_share": 0.1, "missed_share": 0.25}
            members += [names | fit | {"cell": alphabet.cells[index]} for index in indices]
            sums = _estimates(counts[:, indices].sum(axis=1, keepdims=True), totals, None)
            estimates.append(
                sums.drop(columns=["cell_index", "is_released", "suppression_reason"]).assign(**names)
            )
    return {"regions": pd.DataFrame(members), "region_estimates": pd.concat(estimates)}


def publish(folder, alphabets, counts, *, smoothed=None, health=(), note=None, regions=None, sql=""):
    """Make `folder` a project whose protocol `city` has a row of `counts` for each week.

    `regions` gives, for each set, the indices in the first alphabet of each region. `sql` runs last.
    """
    counts = np.atleast_2d(np.asarray(counts, dtype=float))
    totals = counts.sum(axis=1)
    sizes = [alphabet.size for alphabet in alphabets]
    ids = [alphabet.id for alphabet in alphabets]
    names = [name + "_2" * (name in ids[:at]) for at, name in enumerate(ids)]
    cells = pd.DataFrame(list(product(*map(range, sizes))))
    cells.columns = [f"part_{place}_index" for place in range(1, len(sizes) + 1)]
    cells["cell"] = [" | ".join(values) for values in product(*(alphabet.cells for alphabet in alphabets))]
    estimates = _estimates(counts, totals, note).assign(cell=np.tile(cells["cell"], len(counts)))
    margins, sums = [], []
    for place, (name, alphabet) in enumerate(zip(names, alphabets, strict=True), start=1):
        cells[f"part_{place}_value"] = np.array(alphabet.cells)[cells[f"part_{place}_index"]]
        others = tuple(axis for axis in range(1, len(sizes) + 1) if axis != place)
        sums.append(counts.reshape(-1, *sizes).sum(axis=others))
        margin = _estimates(sums[-1], totals, note).rename(columns={"cell_index": "part_index"})
        margins.append(margin.assign(part_name=name, cell=np.tile(alphabet.cells, len(counts))))
    weeks = range(len(counts))
    tables = {
        "protocols": pd.DataFrame(
            {"protocol_id": ["city"], "series": "city", "mechanism": "oue", "false_discovery_rate": 0.1}
        ).assign(floor=float(LEAST_RELEASED)),
        "privacy": pd.DataFrame(
            {
                "protocol_id": ["city"],
                "epsilon": 2.0,
                "worst_week": 14.0,
                "worst_month": 62.0,
                "worst_year": 732.0,
                "statement": STATEMENT,
            }
        ),
        "protocol_parts": pd.DataFrame(
            [("city", at + 1, names[at], part.id, part.kind) for at, part in enumerate(alphabets)],
            columns=["protocol_id", "part_position", "part_name", "alphabet_id", "alphabet_kind"],
        ),
        "periods": pd.DataFrame(
            [("city", week(at), week(at), week(at + 1) - timedelta(days=1), at == weeks[-1]) for at in weeks],
            columns=["protocol_id", "period_start", "first_day", "last_day", "is_latest"],
        ).assign(n_days=7, is_partial=False, is_stray=False),
        "cells": cells.assign(protocol_id="city", cell_index=range(len(cells))),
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
    if regions:
        tables |= _region_tables(alphabets[0], sums[0], totals, regions)
    if districts := {(a.id, at, a.cells[at], shape) for a in alphabets for at, shape in enumerate(a.shapes)}:
        tables["districts"] = pd.DataFrame(
            sorted(districts), columns=["alphabet_id", "cell_index", "cell", "shape"]
        )
    (folder / "dbt_project.yml").touch()
    with duckdb.connect(folder / "published.duckdb") as connection:
        for name, table in tables.items():
            days = [
                f"{column}::date as {column}" for column in ("period_start", "period_end") if column in table
            ]
            connection.from_df(table).select(f"* replace ({', '.join(days)})" if days else "*").create(
                f"ldp__{name}"
            )
        connection.execute(sql)
    return folder / "published.duckdb"


@contextmanager
def held_for_writing(path):
    """Another process has the file open, as a SQL client does by default."""
    script = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as client:
        client.stdout.readline()
        yield
