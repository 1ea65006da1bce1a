"""Finding the district of each check-in, beside shapely's prepared test."""

import os
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import shapely
from numpy.typing import NDArray

from benchmarks.speed.rows import Row
from geoldp import Protocol
from geoldp.geo.boundary import read_boundary
from geoldp.geo.districts import district_alphabet
from geoldp.geo.geometry import Shape

DATA = Path(os.environ.get("GEOLDP_DATA", Path(__file__).parents[3] / "shared" / "data"))
REPEATS = 5
Degrees = NDArray[np.float64]


def measure() -> list[Row]:
    place, boundaries, lats, lons = _new_york() if (DATA / "nyc_districts.geojson").exists() else _invented()
    protocol = Protocol.create("speed", [district_alphabet("districts", boundaries)[0]], epsilon=2)
    shapes = list(boundaries.values())
    shapely.prepare(shapes)

    def with_shapely() -> NDArray[np.int64]:
        found = np.full(len(lats), len(shapes))
        for index, shape in enumerate(shapes):
            west, south, east, north = shape.bounds
            boxed = np.flatnonzero((lons >= west) & (lons <= east) & (lats >= south) & (lats <= north))
            found[boxed[shapely.contains_xy(shape, lons[boxed], lats[boxed])]] = index
        return found

    agreed = float(np.mean(protocol.encode(lats, lons) == with_shapely()))
    print(
        f"{place}: {agreed:.4%} agree with shapely; the file has {len(protocol.to_json().encode()):,} bytes"
    )
    ours, baseline = (
        _seconds(work) * 1e6 / len(lats) for work in (lambda: protocol.encode(lats, lons), with_shapely)
    )
    work, ratio = f"Find the district in {place}, against shapely", ours / baseline
    return [Row(work, ours, baseline, "CPU microseconds a point", "at most 3 times", ratio, ratio <= 3)]


def _seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=REPEATS, number=1))


def _new_york() -> tuple[str, dict[str, Shape], Degrees, Degrees]:
    points = pq.read_table(DATA / "gowalla_nyc.parquet")
    boundaries = read_boundary(DATA / "nyc_districts.geojson", "BoroCD").by_name
    return "New York", boundaries, points["lat"].to_numpy(), points["lon"].to_numpy()


def _invented() -> tuple[str, dict[str, Shape], Degrees, Degrees]:
    """As many districts, vertices and points as New York has."""
    rng = np.random.default_rng(0)
    turn = np.linspace(0, 2 * np.pi, 1170, endpoint=False)
    boundaries = {}
    for number in range(71):
        radius = 0.02 + 0.003 * np.sin(9 * turn) + rng.uniform(0, 0.001, len(turn))
        offsets = np.column_stack([radius * np.cos(turn), radius * np.sin(turn)])
        boundaries[f"d{number}"] = shapely.Polygon(offsets + 0.05 * np.array(divmod(number, 8)))
    return "an invented city", boundaries, rng.uniform(0, 0.35, 139_000), rng.uniform(0, 0.4, 139_000)
