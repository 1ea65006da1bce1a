"""Where things are: the places of each map axis on the page, their names, and the borders drawn over them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import h3
import numpy as np
import shapely

from geoldp.drawing.projection import Plane
from geoldp.drawing.words import value_labels
from geoldp.geo.geometry import Shape
from geoldp.results.estimates import Axis, Floats, ProtocolResults
from geoldp.results.shapes import inner_points, place_areas, place_centres, place_shapes

OUTSIDE = "Outside the map"
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_STEPS_ACROSS_A_PLACE = 200


@dataclass(frozen=True)
class Places:
    """An axis's places, without `other`. Shapes and centres are on the page."""

    shapes: Shape
    centres: Floats
    areas_km2: Floats
    by_density: bool = False  # With mixed resolutions, counts would make big cells look busy.


@dataclass(frozen=True)
class Border:
    name: str
    shape: Shape


class Atlas:
    """Draws each axis once, when it is first asked for."""

    def __init__(
        self, results: ProtocolResults, boundary: Sequence[Border] = (), *, for_tiles: bool = False
    ) -> None:
        self._results = results
        self._parts = {part.alphabet: part for part in results.parts if part.is_map}
        self._outlines = {name: place_shapes(part.values, part.shapes) for name, part in self._parts.items()}
        self._places: dict[tuple[str, str], Places] = {}
        self._labels: dict[tuple[str, str], list[str]] = {}
        self.boundary: list[Border] = []
        if not self._parts:
            return
        corners = shapely.get_coordinates(np.concatenate([*self._outlines.values()]))
        self.plane = Plane.around(corners, for_tiles=for_tiles)
        points = self.plane.points(corners)
        self.bounds = np.concatenate([points.min(axis=0), points.max(axis=0)])
        smallest = min(self._areas(part).min() for part in self._parts.values())
        span = float(np.ptp(points, axis=0).max())
        self.km_per_step = float(np.clip(smallest**0.5 / _STEPS_ACROSS_A_PLACE, span * 1e-8, span / 4000))
        near = (Border(border.name, self.plane.near(border.shape, self.bounds)) for border in boundary)
        self.boundary = [border for border in near if not border.shape.is_empty]

    def places(self, axis: Axis) -> Places:
        key = axis.alphabet, axis.region_set
        if key not in self._places:
            self._places[key] = self._regions(axis) if axis.region_set else self._cells(axis)
        return self._places[key]

    def labels(self, axis: Axis) -> list[str]:
        """What a reader calls each value."""
        key = axis.alphabet, axis.region_set
        if key not in self._labels:
            is_coded = axis.is_parents or (axis.kind == "h3" and not axis.region_set)
            labels = self._hexagon_names(axis) if is_coded else value_labels(axis)[: axis.n_places]
            self._labels[key] = labels + [OUTSIDE] * (len(axis.values) - axis.n_places)
        return self._labels[key]

    def named_sets(self, axis: Axis) -> list[Axis]:
        """The region sets that have names of their own, coarsest first."""
        part = self._parts[axis.alphabet]
        return [each for each in self._results.levels(part)[1:] if not each.is_parents]

    def _areas(self, part: Axis) -> Floats:
        return place_areas(part.values, self._outlines[part.alphabet], is_h3=part.kind == "h3")

    def _cells(self, part: Axis) -> Places:
        outlines = self._outlines[part.alphabet]
        shapes = self.plane.shapes(outlines)
        centres = self.plane.points(place_centres(part.values, outlines, is_h3=part.kind == "h3"))
        if part.kind != "h3":
            return Places(
                shapely.make_valid(shapes, method="structure", keep_collapsed=False),
                centres,
                self._areas(part),
            )
        cells = part.values[:-1]
        if self.plane.is_local:
            # An outline is cut at the antimeridian, and this page has no seam there.
            west, _, east, _ = shapely.bounds(outlines).T
            for at in np.flatnonzero(east - west > 180):
                shapes[at] = shapely.Polygon(
                    self.plane.points(np.array(h3.cell_to_boundary(cells[at]))[:, ::-1])
                )
        return Places(shapes, centres, self._areas(part), len(set(map(h3.get_resolution, cells))) > 1)

    def _regions(self, axis: Axis) -> Places:
        cells = self.places(self._parts[axis.alphabet])
        members = [[at for at in region.members if at < len(cells.shapes)] for region in axis.regions]
        # Neighbours' shared corners differ in their last digits until they are put on one grid.
        snapped = shapely.set_precision(cells.shapes, self.km_per_step, mode="pointwise")
        is_tiling = axis.kind == "h3" and not cells.by_density and bool(shapely.coverage_is_valid(snapped))
        shapes = np.array(
            [
                shapely.coverage_union_all(snapped[own])
                if is_tiling
                else shapely.union_all(shapely.make_valid(cells.shapes[own]), grid_size=self.km_per_step)
                for own in members
            ]
        )
        return Places(shapes, inner_points(shapes), np.array([cells.areas_km2[own].sum() for own in members]))

    def _hexagon_names(self, axis: Axis) -> list[str]:
        """Each is named by its districts, and numbered within them from north to south."""
        centres = self.places(axis).centres
        districts = self._districts(self._parts[axis.alphabet])
        if axis.is_parents:
            districts = [
                Counter(districts[at] for at in region.members).most_common(1)[0][0]
                for region in axis.regions
            ]
        counts: Counter[str] = Counter()
        names = [""] * len(centres)
        for at in np.argsort(-centres[:, 1], kind="stable").tolist():
            district = districts[at] or self._direction(centres[at])
            counts[district] += 1
            names[at] = f"{district}, hexagon {counts[district]}"
        return names

    def _districts(self, part: Axis) -> list[str]:
        """For each cell, its region in the coarsest and in the finest set; failing those, in the boundary."""
        sets = self.named_sets(part)
        names: list[list[str]] = [[] for _ in part.values]
        for axis in sets[:1] + sets[1:][-1:]:
            for name, region in zip(axis.values, axis.regions, strict=True):
                for at in region.members:
                    names[at].append(name)
        if borders := [border for border in self.boundary if border.name]:
            cells = self.places(part)
            tree = shapely.STRtree([border.shape for border in borders])
            reach = float(np.sqrt(shapely.area(cells.shapes).max()))
            found = tree.query_nearest(shapely.points(cells.centres), max_distance=reach, all_matches=False)
            for at, nearest in found.T.tolist():
                names[at] = names[at] or [borders[nearest].name]
        return [" / ".join(dict.fromkeys(own)) for own in names]

    def _direction(self, point: Floats) -> str:
        middle, half = (self.bounds[:2] + self.bounds[2:]) / 2, (self.bounds[2:] - self.bounds[:2]) / 2
        east, north = (point - middle) / half
        if np.hypot(east, north) < 0.3:
            return "Central part"
        return f"{_COMPASS[round(np.degrees(np.arctan2(east, north)) / 45) % 8].capitalize()} part"

    def rings(self, shapes: Shape) -> tuple[list[Floats], list[int]]:
        """The rings of some shapes, and the shape that each belongs to. Outer rings run counterclockwise.

        They have no more detail than a zoomed page can show.
        """
        pieces, owners = shapely.get_parts(shapely.simplify(shapes, 2 * self.km_per_step), return_index=True)
        rings, piece = shapely.get_rings(shapely.orient_polygons(pieces), return_index=True)
        ends = np.cumsum(shapely.get_num_coordinates(rings))
        return np.split(shapely.get_coordinates(rings), ends)[:-1], owners[piece].tolist()
