"""Gives each cell of a map alphabet to the named area that holds most of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import InvalidInput
from geoldp.geo import districts
from geoldp.geo.geometry import Shape, area_km2, cell_outlines, polygons_of

_CORNERS_IN_A_PIECE = 200
_MAX_CUTS = 40
_SLIVER = 1e-6  # a smaller share of a cell is rounding along a shared edge


@dataclass(frozen=True)
class Region:
    name: str
    cells: tuple[str, ...]
    outside: float  # the share of its cells' area that lies outside the region
    missed: float  # the share of the region's area that its cells do not cover


def assign_cells(alphabet: Alphabet, boundaries: Mapping[str, Shape]) -> list[Region]:
    """One Region for each boundary. It has no cells if others hold more of every cell that it touches."""
    if not alphabet.is_map:
        raise InvalidInput(
            f"The alphabet {alphabet.id!r} holds {alphabet.kind}, not H3 cells or districts, so a boundary "
            "cannot divide it. To group its cells, write the rows of the regions seed yourself."
        )
    cells = alphabet.cells[:-1]
    outlines = districts.outlines(alphabet.shapes) if alphabet.shapes else cell_outlines(cells)
    cell_areas = area_km2(outlines)
    tree = shapely.STRtree(outlines)
    # Two files never draw a border alike, so a district goes only to a region that holds half of it.
    least = 0.5 - 2 * _SLIVER if alphabet.shapes else _SLIVER
    owner, held = np.full(len(cells), -1), np.full(len(cells), least)
    for number, boundary in enumerate(boundaries.values()):
        shares = _areas_within(boundary, tree) / cell_areas
        wins = shares > held + _SLIVER  # a tie goes to the earlier name
        owner[wins], held[wins] = number, shares[wins]
    if owner.max() < 0:
        raise InvalidInput(
            f"No region overlaps {'half of a district' if alphabet.shapes else 'a cell'} of the alphabet "
            f"{alphabet.id!r}. Check that both show the same place, and that the boundary has "
            "longitude first."
        )
    regions = []
    for number, (name, boundary) in enumerate(boundaries.items()):
        own = np.flatnonzero(owner == number)
        inside = float(held[own] @ cell_areas[own])
        outside = 1 - inside / float(cell_areas[own].sum()) if len(own) else 0.0
        missed = 1 - inside / float(area_km2(boundary))
        regions.append(Region(name, tuple(cells[at] for at in own), max(outside, 0.0), max(missed, 0.0)))
    return regions


def _areas_within(boundary: Shape, tree: Shape) -> NDArray[np.float64]:
    """For each outline in the tree, its area inside the boundary."""
    pieces = np.array(list(_pieces(boundary, _MAX_CUTS)))
    shapely.prepare(pieces)
    piece, cell = tree.query(pieces, predicate="intersects")
    overlaps = tree.geometries[cell]
    cut = ~shapely.contains_properly(pieces[piece], overlaps)
    overlaps[cut] = shapely.intersection(pieces[piece[cut]], overlaps[cut])
    areas = np.zeros(len(tree.geometries))
    np.add.at(areas, cell, area_km2(overlaps))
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
