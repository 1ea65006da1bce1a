import json

import h3
import numpy as np
import pandas as pd
import pytest

from geoldp.project.seeds.store import check_seeds, read_alphabet
from support.authoring import collection, feature, polygon, ring

BOX = ring(-74.02, 40.70, -73.93, 40.80)
HOLE = ring(-74.00, 40.72, -73.95, 40.78)
ISLAND = ring(-73.80, 40.60, -73.79, 40.61)


def in_crs(document, name):
    return {**document, "crs": {"type": "name", "properties": {"name": name}}}


def filled(author, document, resolution=8, name="a"):
    author.run(f"alphabet {name} --boundary {author.geojson(document)} --resolution {resolution}")
    return read_alphabet(author.project, name)


def h3_overlap(geometry, resolution=8):
    return (
        *sorted(h3.h3shape_to_cells_experimental(h3.geo_to_h3shape(geometry), resolution, "overlap")),
        "other",
    )


@pytest.mark.parametrize(
    "document",
    [
        polygon(BOX),
        polygon(BOX[::-1]),
        polygon(BOX[:-1]),
        polygon([[*point, 12.5] for point in BOX]),
        polygon([[*point, 12.5, 7][: 2 + at] for at, point in enumerate(BOX)]),
        feature(polygon(BOX)),
        [feature(polygon(BOX))],
        collection(None, polygon(BOX), feature({"type": "Point", "coordinates": []})),
        polygon([[str(x), str(y)] for x, y in BOX]),
        *[
            in_crs(polygon(BOX), name)
            for name in ("urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4326", "EPSG::4269")
        ],
        {
            "type": "GeometryCollection",
            "geometries": [polygon(BOX), {"type": "Point", "coordinates": [0, 0]}],
        },
        collection(feature(None), feature(polygon(HOLE)), feature(polygon(BOX))),
    ],
)
def test_every_spelling_of_a_polygon_gives_the_cells_that_overlap_it(author, document):
    assert filled(author, document).cells == h3_overlap(polygon(BOX))


def test_holes_and_islands(author):
    geometry = {"type": "MultiPolygon", "coordinates": [[BOX, HOLE], [ISLAND]]}
    cells = filled(author, geometry).cells
    assert cells == h3_overlap(geometry)
    assert h3.latlng_to_cell(40.75, -73.975, 8) not in cells


def test_a_byte_order_mark_is_skipped(author):
    (author.root / "b.json").write_text(json.dumps(polygon(BOX)), encoding="utf-8-sig")
    author.run("alphabet a --boundary b.json --resolution 8")
    assert read_alphabet(author.project, "a").cells == h3_overlap(polygon(BOX))


def test_a_twenty_metre_square_on_a_corner_takes_all_three_cells(author):
    lat, lon = h3.cell_to_boundary("8828308281fffff")[0]
    assert filled(author, polygon(ring(lon - 1e-4, lat - 1e-4, lon + 1e-4, lat + 1e-4))).size == 4


def test_a_ring_that_crosses_itself_keeps_both_lobes(author):
    alphabet = filled(author, polygon([[0, 0], [0.2, 0.2], [0.2, 0], [0, 0.2], [0, 0]]))
    assert (alphabet.encode_points([0.1, 0.1, 0.01], [0.01, 0.19, 0.1]) < alphabet.size - 1).tolist() == [
        True,
        True,
        False,
    ]


def test_three_ways_to_cross_the_antimeridian_agree(author):
    halves = {
        "type": "MultiPolygon",
        "coordinates": [[ring(179.5, -17, 180, -16)], [ring(-180, -17, -179.5, -16)]],
    }
    cut = filled(author, halves, 5, "cut")
    assert filled(author, polygon(ring(179.5, -17, -179.5, -16)), 5, "jump").cells == cut.cells
    assert filled(author, polygon(ring(179.5, -17, 180.5, -16)), 5, "past").cells == cut.cells
    assert cut.size < 100
    assert (cut.encode_points([-16.5] * 3, [179.6, 180, -179.6]) < cut.size - 1).all()


def test_the_whole_world_takes_every_cell_with_the_poles(author):
    assert filled(author, polygon(ring(-180, -90, 180, 90)), 1).size == 842 + 1


def test_no_point_of_a_random_box_falls_in_other(author):
    rng = np.random.default_rng(1)
    for number in range(18):
        resolution = number % 9
        side = min(60 / 2.6**resolution, 20)
        west, south = rng.uniform(-180, 180 - side), rng.uniform(-90, 90 - side)
        alphabet = filled(
            author, polygon(ring(west, south, west + side, south + side)), resolution, f"a{number}"
        )
        lats, lons = south + side * rng.random(2000), west + side * rng.random(2000)
        assert (alphabet.encode_points(lats, lons) < alphabet.size - 1).all()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (polygon(ring(913175, 120121, 1067382, 272844)), "projected"),
        (polygon(ring(37.7, -122.5, 37.8, -122.4)), "swapped"),
        (polygon(ring(200, 10, 201, 11)), "-180 to 180"),
        (polygon(*BOX), "pairs of numbers"),
        (polygon([BOX, BOX, BOX]), "pairs of numbers"),
        (polygon([[0, 0], [1, None], [1, 1], [0, 0]]), "pairs of numbers"),
        (polygon([[0, 0], [1, 1], [2, 2], [0, 0]]), "no Polygon"),
        (collection(feature({"type": "Point", "coordinates": [0, 0]})), "no Polygon"),
        (collection(feature(polygon(BOX)), 7), "feature 2 is not GeoJSON"),
        (in_crs(collection(feature(polygon(BOX))), "urn:ogc:def:crs:EPSG::999999"), "EPSG:999999"),
        (in_crs(collection(feature(polygon(BOX))), "our grid"), "our grid"),
        (polygon(BOX, [[0, 0], [1, None], [1, 1], [0, 0]]), "pairs of numbers"),
        ({"type": "MultiPolygon", "coordinates": [[BOX], ISLAND]}, "pairs of numbers"),
        (collection(feature(polygon(BOX)), feature({"type": "Circle"})), "Unsupported geometry"),
        (collection(feature(in_crs(polygon(BOX), "EPSG:4230"))), "EPSG:4230"),
        ({"type": "LineString", "coordinates": BOX}, "no Polygon"),
        ({"type": "linestring", "coordinates": BOX}, "cannot be read"),
        (polygon(), "no Polygon"),
        ({"type": "Topology"}, "'Topology'"),
        (polygon(ring(-17, -35, 51, 37)), "Resolution 4 needs about"),
    ],
)
def test_bad_boundaries_are_refused_by_name(author, document, cause):
    assert cause in author.refused(f"alphabet a --boundary {author.geojson(document)} --resolution 12")


def test_a_swap_that_stays_in_range_warns(author):
    assert "swapped" in author.run("alphabet a --center=-73.98,40.75 --rings 1 --resolution 8")


def test_discs(author):
    author.run("alphabet one --center=37.7749,-122.4194 --rings 0 --resolution 8")
    assert read_alphabet(author.project, "one").cells == ("8828308281fffff", "other")
    assert "332 cells" in author.run("alphabet ten --center=40.75,-73.98 --rings 10 --resolution 8")


def test_a_cell_list_keeps_its_order_and_may_mix_resolutions_and_case(author):
    pentagon_children = h3.cell_to_children("870800000ffffff", 9)
    (author.root / "c.txt").write_text("\r\n".join(["8828308281FFFFF", "", *pentagon_children]))
    author.run("alphabet a --cells c.txt")
    assert read_alphabet(author.project, "a").cells == ("8828308281fffff", *pentagon_children, "other")


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("882830828200000", "not an H3 cell id"),
        ("6.13197E+17", "not an H3 cell id"),
        ("8828308281FFFFF", "twice"),
        ("872830828ffffff", "parent"),
    ],
)
def test_bad_cell_lists_are_refused_by_name(author, second, cause):
    (author.root / "c.txt").write_text(f"8828308281fffff\n{second}\n")
    message = author.refused("alphabet a --cells c.txt")
    assert cause in message and "c.txt" in message


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_list_in_a_table_is_chosen_by_its_column(author, name):
    table = pd.DataFrame(
        {"Travel Mode": ["bus", "rail"], "at": np.uint64([613046455722049535, 613196570331971583])}
    )
    table.to_csv(author.root / "t.csv", index=False)
    table.to_parquet(author.root / "t.parquet")
    assert "--column" in author.refused(f"alphabet a --labels-file {name}")
    assert "Travel Mode" in author.refused(f"alphabet a --labels-file {name} --column modes")
    author.run(
        f"alphabet a --labels-file {name} --column 'travel mode'", f"alphabet b --cells {name} --column at"
    )
    assert read_alphabet(author.project, "a").cells == ("bus", "rail")
    assert read_alphabet(author.project, "b").cells == ("881fa80e01fffff", "8828308281fffff", "other")


def test_labels_and_buckets_stay_text(author):
    labels = ("007", "1.10", "東京", 'a "b", c', "'tis", "dogs'", "{{ x }}", "<b>")
    (author.root / "l.txt").write_text("\n".join(labels), encoding="utf-8")
    author.run(
        "alphabet 007 --labels-file l.txt",
        """alphabet q --labels 'yes, "no, never"'""",
        "alphabet b --buckets=-1.5,18",
    )
    assert read_alphabet(author.project, "007").cells == labels
    assert read_alphabet(author.project, "q").cells == ("yes", "no, never")
    assert read_alphabet(author.project, "b").cells == ("(-inf, -1.5)", "[-1.5, 18)", "[18, inf)")
    check_seeds(author.project)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a --labels only", "needs 2"),
        ("a --labels x,y,x", "twice"),
        ("a --labels x,,y", "empty"),
        ("a --labels x,=1+1", "formula"),
        ("a --buckets 5,1", "increase"),
        ("a --buckets 1,nan", "nan"),
        ("a --buckets '0;18'", "not a number"),
        ("a --center=-122.4194,37.7749 --rings 1 --resolution 8", "swapped"),
        ("a --center=nan,2 --rings 1 --resolution 8", "not a latitude"),
        ("a --center=40,75,-73,98 --rings 1 --resolution 8", "two numbers"),
        ("a --center=40,-74 --rings 100000 --resolution 8", "at most 182 rings"),
        ("a --center=40,-74 --resolution 8", "--rings"),
        ("a --labels x,y --resolution 8", "--resolution"),
        ("a --labels x,y --buckets 1", "exactly one"),
        ("../a --labels x,y", "not a valid alphabet id"),
        ("taken --labels x,y", "already exists"),
        ("TAKEN --labels x,y", "only in case"),
    ],
)
def test_senseless_alphabets_are_refused_by_name(author, arguments, cause):
    author.run("alphabet taken --labels no,yes")
    assert cause.lower() in author.refused(f"alphabet {arguments}").lower()


def test_a_busy_project_is_left_alone(author):
    with author.project.lock():
        assert "Another geoldp command" in author.refused("alphabet a --labels x,y")
