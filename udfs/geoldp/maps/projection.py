"""Cells and a boundary on a flat page, in kilometres with north up."""

from collections.abc import Sequence
from dataclasses import dataclass

import h3
import numpy as np
import shapely

from geoldp.geo.geometry import KM_PER_DEGREE, Shape, cell_outlines, polygons_of
from geoldp.maps.results import Floats

_RADIUS_KM = float(np.degrees(KM_PER_DEGREE))
_WIDEST_LOCAL_DEGREES = 45


@dataclass(frozen=True)
class Drawing:
    rings: list[Floats]  # A cell has two where the edge of a world map cuts it.
    owners: list[int]  # The cell of each ring.
    boundary: list[Floats]  # Outer rings run counterclockwise, and holes clockwise.
    areas_km2: Floats
    by_density: bool  # With mixed resolutions, counts would make big cells look busy.
    is_to_scale: bool


def draw(cells: Sequence[str], boundary: Shape | None) -> Drawing:
    """A region is drawn in an equal-area view from above its centre, which has no seam and reaches the poles.

    Cells that spread over much of the Earth get a plain grid of longitude and latitude.
    """
    corners = [h3.cell_to_boundary(cell) for cell in cells]
    points = np.array([corner for ring in corners for corner in ring])[:, ::-1]
    vectors = _unit_vectors(points)
    middle = (vectors.min(axis=0) + vectors.max(axis=0)) / 2
    centre = np.degrees([np.arctan2(middle[1], middle[0]), np.arctan2(middle[2], np.hypot(*middle[:2]))])
    is_local = bool((vectors @ _unit_vectors(centre)).min() > np.cos(np.radians(_WIDEST_LOCAL_DEGREES)))

    def project(lon_lat: Floats) -> Floats:
        return _equal_area(lon_lat, centre) if is_local else lon_lat * KM_PER_DEGREE

    if is_local:
        rings = np.split(project(points), np.cumsum([len(ring) for ring in corners])[:-1])
        owners = list(range(len(cells)))
    else:
        pieces, indices = shapely.get_parts(cell_outlines(cells), return_index=True)
        rings = [project(shapely.get_coordinates(piece.exterior)) for piece in pieces]
        owners = indices.tolist()

    outline = []
    if boundary is not None:
        polygons = polygons_of(boundary)
        if is_local:
            # The point opposite the centre has no place on the page.
            polygons = polygons[~shapely.intersects_xy(polygons, centre[0] % 360 - 180, -centre[1])]
        outline = _near(shapely.transform(shapely.segmentize(polygons, 1), project), np.vstack(rings))
    areas = np.array([h3.cell_area(cell, unit="km^2") for cell in cells])
    # Small cells overlap the rims of their larger neighbours, and must be drawn last.
    resolutions = [h3.get_resolution(cell) for cell in cells]
    order = sorted(range(len(rings)), key=lambda ring: resolutions[owners[ring]])
    rings, owners = [rings[ring] for ring in order], [owners[ring] for ring in order]
    return Drawing(rings, owners, outline, areas, len(set(resolutions)) > 1, is_local)


def _unit_vectors(lon_lat: Floats) -> Floats:
    lon, lat = np.radians(lon_lat).T
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def _equal_area(lon_lat: Floats, centre: Floats) -> Floats:
    """Lambert's azimuthal projection."""
    east, north, up = _unit_vectors(np.array([[centre[0] + 90, 0], [centre[0], centre[1] + 90], centre]))
    vectors = _unit_vectors(lon_lat)
    stretch = _RADIUS_KM * np.sqrt(2 / np.maximum(1 + vectors @ up, 1e-12))
    return np.column_stack([vectors @ east * stretch, vectors @ north * stretch])


def _near(polygons: Shape, points: Floats) -> list[Floats]:
    """The rings of the polygons around the points, with no more detail than a zoomed page can show."""
    span = float(np.ptp(points, axis=0).max())
    frame = shapely.box(*(points.min(axis=0) - 8 * span), *(points.max(axis=0) + 8 * span))
    simple = shapely.make_valid(shapely.simplify(polygons, span / 3000))
    kept = shapely.orient_polygons(polygons_of(shapely.intersection(simple, frame)))
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(kept)]
