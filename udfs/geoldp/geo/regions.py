"""Gives each cell of a map alphabet to the named area that holds most of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import shapely

from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import InvalidInput
from geoldp.geo import districts
from geoldp.geo.fit import Fitter
from geoldp.geo.geometry import Shape, area_km2, cell_outlines
from geoldp.geo.overlap import SLIVER, areas_within


@dataclass(frozen=True)
class Region:
    name: str
    cells: tuple[str, ...]
    outside: float  # the share of its cells' area that lies outside the region
    missed: float  # the share of the region's area that its cells do not cover
    # Each of its cells as `inside` or on its `border`, and the others that are `touching` it, `other` too.
    fits: Mapping[str, str]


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
    least = 0.5 - 2 * SLIVER if alphabet.shapes else SLIVER
    owner, held = np.full(len(cells), -1), np.full(len(cells), least)
    for number, boundary in enumerate(boundaries.values()):
        shares = areas_within(boundary, tree, area_km2) / cell_areas
        wins = shares > held + SLIVER  # a tie goes to the earlier name
        owner[wins], held[wins] = number, shares[wins]
    if owner.max() < 0:
        raise InvalidInput(
            f"No region overlaps {'half of a district' if alphabet.shapes else 'a cell'} of the alphabet "
            f"{alphabet.id!r}. Check that both show the same place, and that the boundary has "
            "longitude first."
        )
    regions, fitter = [], Fitter(alphabet)
    for number, (name, boundary) in enumerate(boundaries.items()):
        own = np.flatnonzero(owner == number)
        inside = float(held[own] @ cell_areas[own])
        outside = 1 - inside / float(cell_areas[own].sum()) if len(own) else 0.0
        missed = 1 - inside / float(area_km2(boundary))
        is_inside, is_touching = fitter.inside_and_touching(boundary)
        fits = {alphabet.cells[at]: "touching" for at in np.flatnonzero(is_touching)}
        fits |= {cells[at]: "inside" if is_inside[at] else "border" for at in own}
        regions.append(
            Region(name, tuple(cells[at] for at in own), max(outside, 0.0), max(missed, 0.0), fits)
        )
    return regions
