"""`python -m benchmarks.accuracy.boundaries FOLDER`: regions of hexagons, against their boundaries' counts.

Every figure comes from one build of the real models on New York's check-ins. A trial is a day.
"""

import tempfile
from pathlib import Path

import click
import numpy as np
import pandas as pd
import shapely

from benchmarks.accuracy.questions import Experiment
from geoldp import Alphabet
from geoldp.geo.boundary import read_boundary
from geoldp.geo.cover import Cover
from geoldp.geo.regions import assign_cells
from geoldp.project.seeds.store import add_alphabets, add_regions

RESOLUTIONS, DAYS = (7, 8), 200
SETS = {"boroughs": "BoroName", "districts": "BoroCD"}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """DATA is a folder that holds gowalla_nyc.parquet, nyc_boroughs.geojson and nyc_districts.geojson."""
    lats, lons = pd.read_parquet(data / "gowalla_nyc.parquet")[["lat", "lon"]].to_numpy().T.copy()
    sets = {name: read_boundary(data / f"nyc_{name}.geojson", key) for name, key in SETS.items()}
    with tempfile.TemporaryDirectory() as folder:
        experiment = Experiment(Path(folder) / "project")
        for resolution in RESOLUTIONS:
            city = Alphabet.from_h3(f"res{resolution}", Cover(sets["boroughs"].whole).cells(resolution))
            add_alphabets(experiment.project, [city])
            counts = np.bincount(city.encode_points(lats, lons), minlength=city.size)
            experiment.ask(city.id, [city], np.tile(counts, (DAYS, 1)))
            for name, boundary in sets.items():
                regions = [region for region in assign_cells(city, boundary.by_name) if region.cells]
                cells, fits = {r.name: r.cells for r in regions}, {r.name: r.fits for r in regions}
                add_regions(experiment.project, name, city.id, cells, fits=fits)
                add_regions(experiment.project, f"{name}_as_lists", city.id, cells)
        experiment.build()
        print("| regions | resolution | own cells | bounds | released bounds | width | too coarse | of |")
        print("| --- " * 8 + "|")
        for name, boundary in sets.items():
            truth = pd.Series(
                {n: shapely.contains_xy(shape, lons, lats).sum() for n, shape in boundary.features}
            )
            for count in dict.fromkeys((min(10, len(truth)), len(truth))):
                for resolution in RESOLUTIONS:
                    figures = _figures(experiment, f"res{resolution}", name, truth.nlargest(count))
                    print(f"| {count} {name} | {resolution} | {' | '.join(figures)} |")


def _figures(experiment: Experiment, protocol_id: str, region_set: str, truth: pd.Series) -> list[str]:
    rows, plain = (
        experiment.read("ldp__region_estimates", protocol_id, f"region_set = '{name}'").join(
            truth.rename("truth"), on="region", how="inner"
        )
        for name in (region_set, f"{region_set}_as_lists")
    )
    released = rows[rows.is_released]
    holds = released.truth.between(released.released_low, released.released_high)
    return [
        *(f"{each.truth.between(each.ci_low, each.ci_high).mean():.1%}" for each in (plain, rows)),
        f"{holds.mean():.1%} of {len(holds):,}" if len(holds) else "none released",
        f"{((rows.ci_high - rows.ci_low) / (plain.ci_high - plain.ci_low).mean()).mean():.1f}",
        f"{rows.interval_note.notna().mean():.0%}",
        f"{len(rows):,}",
    ]


if __name__ == "__main__":
    main()
