import duckdb
import h3
import numpy as np
import pytest
import shapely

from geoldp import Alphabet, InvalidInput
from geoldp.geo.cover import Cover
from geoldp.geo.geometry import area_km2, cell_outlines
from geoldp.warehouse.udfs import register_udfs

AWKWARD = [
    cell
    for resolution in range(16)
    for place in ((90, 0), (-90, 0), (-16.5, 180), (71, 180))
    for cell in h3.grid_disk(h3.latlng_to_cell(*place, resolution), 1)
]


def test_cells_at_the_poles_and_the_antimeridian_stay_valid_when_rounded():
    outlines = shapely.transform(cell_outlines(AWKWARD), lambda points: points.round(7))
    assert [cell for cell, valid in zip(AWKWARD, shapely.is_valid(outlines), strict=True) if not valid] == []
    lats, lons = np.array([h3.cell_to_latlng(cell) for cell in AWKWARD]).T
    assert shapely.intersects_xy(outlines, lons, lats).all()


def test_the_boundary_udf_gives_valid_shapes_of_the_right_size():
    cells = ["879b436d5ffffff", *(cell for cell in AWKWARD if h3.get_resolution(cell) in range(1, 11))]
    with duckdb.connect() as connection:
        register_udfs(connection)
        texts = connection.execute("select ldp_h3_boundary(unnest(?))", [cells]).fetchall()
    shapes = shapely.from_wkt([text for (text,) in texts])
    assert shapely.is_valid(shapes).all()
    assert area_km2(shapes) == pytest.approx([h3.cell_area(cell) for cell in cells], rel=0.2)


def test_a_sliver_is_estimated_by_its_length_and_refused_unfilled(monkeypatch):
    cover = Cover(shapely.Polygon([(-74, 40.7), (-70, 44), (-70, 44.0000001)]))
    assert cover.estimate(8) == pytest.approx(len(cover.cells(8)), rel=0.1)
    monkeypatch.delattr(Cover, "cells_up_to")
    with pytest.raises(InvalidInput, match=r"about 6\d\d,\d\d\d cells .* Resolution 13 needs about 8\d,"):
        cover.cells(15)


@pytest.mark.parametrize(
    "ids", [["613046455722049535"], [613046455722049535], np.array([613046455722049535], np.uint64)]
)
def test_an_h3_id_may_be_an_integer(ids):
    alphabet = Alphabet.from_h3("a", ids)
    assert alphabet.cells == ("881fa80e01fffff", "other")
    assert alphabet.encode_values(ids).tolist() == [0]


@pytest.mark.parametrize("rounded", [613046455722049535.0, "613046455722049000", 613046455722049536])
def test_an_h3_integer_that_lost_digits_is_refused(rounded):
    with pytest.raises(InvalidInput, match="lost digits"):
        Alphabet.from_h3("a", [rounded])
