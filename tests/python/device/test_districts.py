import hashlib

import numpy as np
import pytest
import shapely

from geoldp import Alphabet, InvalidInput
from geoldp.device import districts
from geoldp.device.districts import MAX_STEP, shape_text

UNIT = 1e-7


def box(west, south, east, north):
    return shape_text([np.array([(west, south), (east, south), (east, north), (west, north), (west, south)])])


def located(alphabet, *points):
    xs, ys = np.array(points).T
    return [alphabet.cells[index] for index in alphabet.encode_points(ys * UNIT, xs * UNIT)]


def plain_rule(rings, x, y):
    """The rule as a port writes it, in doubles."""
    edges = [
        sorted(ring[at : at + 2].astype(float).tolist(), key=lambda end: end[1])
        for ring in rings
        for at in range(len(ring) - 1)
    ]
    return (
        sum(y1 <= y < y2 and (x - x1) * (y2 - y1) < (y - y1) * (x2 - x1) for (x1, y1), (x2, y2) in edges) % 2
    )


def test_a_border_belongs_to_the_district_east_or_north_of_it():
    quarters = {
        "sw": box(-9, -9, 0, 0),
        "se": box(0, -9, 9, 0),
        "nw": box(-9, 0, 0, 9),
        "ne": box(0, 0, 9, 9),
    }
    points = [(0, 0), (0, -4), (-4, 0), (-9, -9), (9, 4), (4, 9), (-0.4, -4), (-0.6, -4)]
    assert located(Alphabet.from_districts("a", quarters), *points) == [
        *("ne", "se", "nw", "sw", "other", "other", "se", "sw")
    ]


def test_holes_islands_and_overlaps():
    ring_and_island = ";".join([box(0, 0, 30, 30), box(10, 10, 20, 20), box(50, 0, 60, 10)])
    alphabet = Alphabet.from_districts("a", {"first": ring_and_island, "second": box(5, 5, 15, 15)})
    assert located(alphabet, (7, 7), (12, 12), (17, 17), (55, 5)) == ["first", "second", "other", "first"]


def test_the_antimeridian_is_one_line_and_the_poles_are_places():
    east, north = 1_800_000_000, 900_000_000
    alphabet = Alphabet.from_districts(
        "a",
        {
            "arctic": box(-east, north - 5, 5 - east, north),
            "antarctic": box(-east, -north, 5 - east, 5 - north),
        },
    )
    assert alphabet.encode_points([90, 90, -90, -90], [180, -180, 180, -180]).tolist() == [0, 0, 1, 1]
    with pytest.raises(InvalidInput, match="Latitude"):
        alphabet.encode_points(91, 0)


@pytest.mark.parametrize("reach", [12, MAX_STEP // 2])
def test_random_tangles_follow_the_plain_rule_and_shapely(monkeypatch, reach):
    monkeypatch.setattr(districts, "_TESTS_AT_ONCE", 50)
    rng = np.random.default_rng(reach)
    for _ in range(15):
        corners = rng.integers(-reach, reach, (3, 9, 2))
        rings = np.concatenate([corners, corners[:, :1]], axis=1)
        alphabet = Alphabet.from_districts("a", {f"d{n}": shape_text([ring]) for n, ring in enumerate(rings)})
        midpoints = ((rings[:, 1:] + rings[:, :-1]) // 2).reshape(-1, 2)
        points = np.concatenate([rng.integers(-reach, reach, (60, 2)), corners.reshape(-1, 2), midpoints])
        found = alphabet.encode_points(points[:, 1] * UNIT, points[:, 0] * UNIT).tolist()
        holds = np.array([[*(plain_rule([ring], *point) for ring in rings), 1] for point in points.tolist()])
        assert found == holds.argmax(axis=1).tolist()
        first = shapely.Polygon(rings[0])
        clear = shapely.distance(first.exterior, shapely.points(points)) > 0.01
        assert (shapely.contains_xy(first, *points.T) == (np.array(found) == 0))[clear].all()


def test_names_are_answers_and_never_decide_the_kind():
    alphabet = Alphabet.from_districts("a", {"8828308281fffff": box(0, 0, 1, 1), "101": box(1, 1, 2, 2)})
    assert (alphabet.kind, alphabet.is_map, alphabet.resolutions) == ("districts", True, ())
    assert alphabet.encode_values([101, "other"]).tolist() == [1, 2]
    assert alphabet.encode_points([], []).tolist() == []


def test_the_digest_covers_the_shapes():
    alphabet = Alphabet.from_districts("a", {"x": box(0, 0, 10, 10)})
    assert alphabet.digest == hashlib.sha256(b"x\nother\n\n0 0 10 0 0 10 -10 0 0 -10").hexdigest()


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        *[
            (text, "plain integers")
            for text in ("", "0 0 1 0 -1 0", "0 0 1 0 0 1 -1 -1 0", "0 0 1 0 0 1 -1 -1;")
        ],
        *[
            (f"{start} 0 1 0 0 1 -1 -1", "plain integers")
            for start in ("-0", "01", "1.0", " 1", "\u0661", "9" * 20)
        ],
        ("0 0 1 0 0 1 -1 0", "end where it starts"),
        (box(0, 0, MAX_STEP + 1, 1), "no step"),
        (box(1_800_000_000, 0, 1_800_000_001, 1), "longitude 180"),
        (box(0, -900_000_001, 1, -900_000_000), "latitude 90"),
        pytest.param("0 0" + " 0 0" * 500_001, "500,001 vertices", id="too many"),
        (7, "one text for each"),
    ],
)
def test_a_bad_shape_is_refused_by_cause(shape, cause):
    with pytest.raises(InvalidInput, match=cause):
        Alphabet.from_districts("a", {"x": shape})


@pytest.mark.parametrize(
    ("cells", "cause"), [(("x", "y"), "last cell"), (("x", "y", "other"), "one text for each")]
)
def test_shapes_must_fit_the_cells(cells, cause):
    with pytest.raises(InvalidInput, match=cause):
        Alphabet("a", cells, (box(0, 0, 1, 1),))
