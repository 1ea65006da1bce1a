"""The shapes of a published map alphabet's places, in longitude and latitude."""

from collections.abc import Sequence

import h3
import numpy as np
import shapely
from numpy.typing import NDArray

from geoldp.geo.districts import outlines
from geoldp.geo.geometry import Shape, area_km2, cell_outlines, polygons_of

DECIMALS = 7  # About a centimetre; the finest H3 cell is half a metre across.


def place_shapes(cells: Sequence[str], district_shapes: Sequence[str]) -> Shape:
    """One shape for each cell but `other`, cut at the antimeridian."""
    return outlines(district_shapes) if district_shapes else cell_outlines(cells[:-1])


def place_centres(cells: Sequence[str], shapes: Shape, *, is_h3: bool) -> NDArray[np.float64]:
    """The longitude and latitude of a point well inside each place."""
    if is_h3:
        return np.array([h3.cell_to_latlng(cell) for cell in cells[:-1]])[:, ::-1]
    return inner_points(shapes)


def place_areas(cells: Sequence[str], shapes: Shape, *, is_h3: bool) -> NDArray[np.float64]:
    if is_h3:
        return np.array([h3.cell_area(cell, unit="km^2") for cell in cells[:-1]])
    return np.asarray(area_km2(shapes))


def inner_points(shapes: Shape) -> NDArray[np.float64]:
    """The centroid of each shape's largest piece, or another point of it where that falls outside."""
    pieces = np.array(
        [max(polygons_of(shape), key=shapely.area, default=shapely.Polygon()) for shape in shapes]
    )
    points = shapely.centroid(pieces)
    points = np.where(shapely.contains(pieces, points), points, shapely.point_on_surface(pieces))
    return np.asarray(shapely.bounds(points)[:, :2])


def as_published(shapes: Shape) -> Shape:
    """Rounded, with outer rings counterclockwise as GeoJSON and most warehouses want them."""
    return shapely.orient_polygons(shapely.transform(shapes, lambda points: points.round(DECIMALS)))
