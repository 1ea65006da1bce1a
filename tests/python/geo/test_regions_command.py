import csv

import h3
import numpy as np
import pandas as pd
import pytest
import shapely

from geoldp import Alphabet
from geoldp.geo.boundary import read_boundary
from geoldp.geo.districts import district_alphabet
from geoldp.geo.regions import assign_cells
from geoldp.project.seeds.store import check_seeds, read_alphabet
from support.authoring import collection, feature, polygon, ring
from support.real_data import real_file

WEST, EAST = ring(-74.0, 40.73, -73.98, 40.77), ring(-73.98, 40.73, -73.96, 40.77)


@pytest.fixture
def author(author):
    author.run("alphabet city --center=40.75,-73.98 --rings 6 --resolution 8")
    return author


def command(author, *features, region_set="s", alphabet="city"):
    path = author.geojson(collection(*features))
    return f"regions {region_set} --alphabet {alphabet} --boundary {path} --name-property name"


def stored(author):
    with author.project.seed("ldp_regions").open(encoding="utf-8", newline="") as file:
        return {row["cell"]: row["region"] for row in csv.DictReader(file) if row["fit"] != "touching"}


def test_owners_and_misfit_agree_with_random_points(author):
    path = author.geojson(collection(feature(polygon(WEST), name="w"), feature(polygon(EAST), name="e")))
    alphabet = read_alphabet(author.project, "city")
    east, west = assign_cells(alphabet, read_boundary(author.root / path, "name").by_name)
    # A regular grid, 400 points to a cell, measures these shares to well under 1%.
    lats, lons = (
        axis.ravel() for axis in np.meshgrid(np.linspace(40.71, 40.79, 240), np.linspace(-74.02, -73.94, 240))
    )
    cells = np.array(alphabet.cells)[alphabet.encode_points(lats, lons)]
    for region, side in ((east, lons > -73.98), (west, lons < -73.98)):
        inside, counted = (
            side & (abs(lats - 40.75) < 0.02) & (abs(lons + 73.98) < 0.02),
            np.isin(cells, region.cells),
        )
        assert region.outside == pytest.approx(1 - inside[counted].mean(), abs=0.01)
        assert region.missed == pytest.approx(1 - counted[inside].mean(), abs=0.01)
        assert 0 < region.missed < 0.15
    assert not set(east.cells) & set(west.cells)


def mixed(cells, rng):
    """Some cells are split, twice in places, and a few of all sizes are missing."""
    for _ in range(2):
        cells = [
            part for cell in cells for part in (h3.cell_to_children(cell) if rng.random() < 0.3 else [cell])
        ]
    return [cell for cell in cells if rng.random() < 0.99]


@pytest.mark.parametrize("is_mixed", [False, True])
@pytest.mark.parametrize("lat", [0, 41, 70])
def test_any_point_lies_within_the_bounds_that_its_cell_gives(lat, is_mixed):
    """Wherever the crowds stand, then, the cells inside and the cells touching bound a boundary's count."""
    rng = np.random.default_rng(lat)
    cells = h3.grid_disk(h3.latlng_to_cell(lat, 10, 8), 5)
    alphabet = Alphabet.from_h3("a", mixed(cells, rng) if is_mixed else cells)
    stretch = np.array([1 / np.cos(np.radians(lat)), 1])
    points = (10, lat) + rng.uniform(-0.08, 0.08, (60_000, 2)) * stretch
    found = np.array(alphabet.cells)[alphabet.encode_points(points[:, 1], points[:, 0])]
    seen = set()
    for reach in np.linspace(0.004, 0.06, 12):
        corners = (10, lat) + rng.uniform(-reach, reach, (6, 2)) * stretch
        boundary = shapely.MultiPoint(corners).convex_hull
        (region,) = assign_cells(alphabet, {"r": boundary})
        is_within = shapely.contains_xy(boundary, points)
        assert set(found[is_within]) <= set(region.fits)
        assert "inside" not in {region.fits.get(cell) for cell in set(found[~is_within])}
        seen |= {*region.fits.values(), "other" in region.fits}
    assert seen >= {"inside", "border", True, False}


def test_the_bounds_are_no_wider_than_the_outlines_ask(author):
    alphabet, west = read_alphabet(author.project, "city"), shapely.Polygon(WEST)
    shape = h3.geo_to_h3shape(west)
    (region,) = assign_cells(alphabet, {"w": west})
    assert set(region.fits) == set(h3.h3shape_to_cells_experimental(shape, 8, "overlap"))
    inside = {cell for cell, fit in region.fits.items() if fit == "inside"}
    assert inside == set(h3.h3shape_to_cells_experimental(shape, 8, "full")) != set()


def test_an_island_beyond_the_map_brings_in_other(author):
    both = {"type": "MultiPolygon", "coordinates": [[WEST], [ring(2, 48, 2.1, 48.1)]]}
    output = author.run(command(author, feature(both, name="w"), feature(polygon(EAST), name="e")))
    assert "does not cover all of w." in output


def test_a_border_that_is_only_drawn_differently_does_not_widen_a_region_of_districts():
    alphabet, _ = district_alphabet("d", {"a": shapely.box(0, 0, 1, 1), "b": shapely.box(1, 0, 2, 1)})
    for box, fits in [
        ((0.002, -0.002, 1.002, 1), {"a": "inside"}),
        ((0, 0, 1.05, 1), {"a": "inside", "b": "touching"}),
        ((-0.05, 0, 0.95, 1), {"a": "border", "other": "touching"}),
    ]:
        assert assign_cells(alphabet, {"r": shapely.box(*box)})[0].fits == fits


def test_a_set_without_fits_gains_them_and_keeps_the_users_columns(author):
    line = command(author, feature(polygon(WEST), name="w"), feature(polygon(EAST), name="e"))
    author.run(line)
    path = author.project.seed("ldp_regions")
    fresh = pd.read_csv(path, dtype=str)
    earlier = fresh[fresh.fit != "touching"].drop(columns="fit").assign(remark="ours")
    earlier[1:].to_csv(path, index=False)
    assert "already exists" in author.refused(line)
    earlier.to_csv(path, index=False)
    author.run(line)
    upgraded = pd.read_csv(path, dtype=str)
    pd.testing.assert_frame_equal(upgraded[fresh.columns], fresh)
    assert list(upgraded.remark == "ours") == list(fresh.fit != "touching")


def test_features_of_one_name_merge_and_a_region_with_no_cell_is_named(author):
    speck = polygon(ring(-73.99, 40.75, -73.9899, 40.7501))
    name = 'Hell\'s "Kitchen", 東'
    output = author.run(
        command(
            author,
            feature(polygon(WEST), name=name),
            feature(polygon(EAST), Name=name),
            feature(speck, name=7.0),
        )
    )
    assert set(stored(author).values()) == {name}
    assert h3.latlng_to_cell(40.75, -73.965, 8) in stored(author)
    assert "no cell went to 7." in output
    check_seeds(author.project)


def test_a_set_is_laid_once_over_each_alphabet(author):
    west = feature(polygon(WEST), name="w")
    author.run(command(author, west), "alphabet v2 --center=40.75,-73.98 --rings 6 --resolution 9")
    assert "already exists" in author.refused(command(author, west))
    author.run(command(author, west, alphabet="v2"))
    check_seeds(author.project)


@pytest.mark.parametrize(
    ("region", "options", "cause"),
    [
        (feature(polygon(WEST), title="w"), {}, "it has 'title'"),
        (feature(polygon(WEST), name=None), {}, "Give the feature a name"),
        (feature(polygon(WEST), name="=1+1"), {}, "formula"),
        (feature(polygon(ring(2, 48, 3, 49)), name="w"), {}, "No region overlaps"),
        (feature(polygon(WEST), name="w"), {"region_set": "h3_res_7"}, "reserved"),
        (feature(polygon(WEST), name="w"), {"alphabet": "q"}, "not H3 cells"),
    ],
)
def test_bad_regions_are_refused_by_name(author, region, options, cause):
    author.run("alphabet q --labels a,b")
    assert cause in author.refused(command(author, region, **options))


def test_the_boroughs_of_new_york(author):
    boroughs = real_file("nyc_boroughs.geojson")
    author.run(
        f"alphabet nyc --boundary '{boroughs}' --resolution 7",
        f"regions boroughs --alphabet nyc --boundary '{boroughs}' --name-property BoroName",
    )
    regions = stored(author)
    assert set(regions) == set(read_alphabet(author.project, "nyc").cells[:-1])
    assert regions[h3.latlng_to_cell(40.758, -73.986, 7)] == "Manhattan"
    assert regions[h3.latlng_to_cell(40.645, -73.78, 7)] == "Queens"
