"""How much of each of many cells lies inside a detailed boundary."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from geoldp.geo.geometry import Shape, polygons_of

SLIVER = 1e-6  # a smaller share of a cell is rounding along a shared edge
_CORNERS_IN_A_PIECE = 200
_MAX_CUTS = 40


def areas_within(boundary: Shape, tree: Shape, area: Callable[[Shape], Any]) -> NDArray[np.float64]:
    """For each outline in the tree, its area inside the boundary."""
    pieces = np.array(list(_pieces(boundary, _MAX_CUTS)))
    shapely.prepare(pieces)
    piece, cell = tree.query(pieces, predicate="intersects")
    overlaps = tree.geometries[cell]
    cut = ~shapely.contains_properly(pieces[piece], overlaps)
    overlaps[cut] = shapely.intersection(pieces[piece[cut]], overlaps[cut])
    areas = np.zeros(len(tree.geometries))
    np.add.at(areas, cell, area(overlaps))
    return areas


def _pieces(shape: Shape, cuts_left: int) -> Iterator[Shape]:
    """Halve a shape until its pieces are simple, so that no cell is cut against a whole coastline."""
    for polygon in polygons_of(shape):
        if shapely.get_num_coordinates(polygon) <= _CORNERS_IN_A_PIECE or not cuts_left:
            yield polygon
            continue
        west, south, east, north = polygon.bounds
        x, y = (west + east) / 2, (south + north) / 2
        if east - west > north - south:
            halves = shapely.box([west, x], south, [x, east], north)
        else:
            halves = shapely.box(west, [south, y], east, [y, north])
        yield from _pieces(shapely.intersection(polygon, halves), cuts_left - 1)
