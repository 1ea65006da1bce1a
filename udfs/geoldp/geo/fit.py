"""Which cells of a map lie wholly inside a boundary, and which touch it. Their sums bound its count."""

from collections.abc import Sequence

import h3
import numpy as np
import shapely
from numpy.typing import NDArray

from geoldp.device.alphabet import Alphabet
from geoldp.geo import districts
from geoldp.geo.geometry import KM_PER_DEGREE, Shape, cell_outlines, polygons_of, wrap
from geoldp.geo.overlap import SLIVER, areas_within

# Two files never draw one border alike. Up to this share of a district or a region is taken for that.
_REDRAWN = 0.01
# A cell's descendants cross its outline by at most a fifth of its edge.
_DESCENDANTS_REACH = 0.25


class Fitter:
    """Compares boundaries with the places that devices report as each cell of one alphabet."""

    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        if alphabet.shapes:
            places = districts.outlines(alphabet.shapes)
        else:
            places = _reaches([*alphabet.cells[:-1], *_rim(alphabet)], alphabet.resolutions[-1])
        self._tree, self._areas = shapely.STRtree(places), shapely.area(places)

    def inside_and_touching(self, boundary: Shape) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Two masks over the alphabet. `other` touches a boundary that reaches beyond the map."""
        n_places = self._alphabet.size - 1
        # Areas in square degrees add up exactly over a shape's pieces, and only their ratios matter.
        within = areas_within(boundary, self._tree, shapely.area)
        tolerance = _REDRAWN if self._alphabet.shapes else SLIVER
        inside = within >= (1 - tolerance) * self._areas
        touching = within > tolerance * np.minimum(self._areas, boundary.area)
        if self._alphabet.shapes:
            is_beyond = within.sum() < (1 - tolerance) * boundary.area
        else:
            # A part of the boundary that leaves the map crosses its rim, or lies wholly outside.
            lons, lats = shapely.get_coordinates(shapely.point_on_surface(polygons_of(boundary))).T
            is_beyond = touching[n_places:].any() or n_places in self._alphabet.encode_points(lats, lons)
        return np.append(inside[:n_places], False), np.append(touching[:n_places], is_beyond)


def _rim(alphabet: Alphabet) -> list[str]:
    """The cells of `other` that border the map, or are gaps in it."""
    cells, coarsest = set(alphabet.cells[:-1]), alphabet.resolutions[0]
    split = {h3.cell_to_parent(cell, up) for cell in cells for up in range(coarsest, h3.get_resolution(cell))}
    roots = (cell for cell in cells | split if h3.get_resolution(cell) == coarsest)
    near = {neighbour for root in roots for neighbour in h3.grid_disk(root, 1)}
    return sorted(near.union(*map(h3.cell_to_children, split)) - cells - split)


def _reaches(cells: Sequence[str], finest: int) -> Shape:
    """Shapes that hold all that counts for each cell. A device finds a coarser one as an ancestor."""
    outlines = cell_outlines(cells)
    for at, cell in enumerate(cells):
        if h3.get_resolution(cell) < finest:
            edge_km = max(map(h3.edge_length, h3.origin_to_directed_edges(cell)))
            _, south, _, north = outlines[at].bounds
            km_a_degree = KM_PER_DEGREE * np.cos(np.radians(min(max(-south, north), 89)))
            margin = _DESCENDANTS_REACH * edge_km / km_a_degree
            outlines[at] = wrap(outlines[at].buffer(margin, join_style="mitre"))
    return outlines
