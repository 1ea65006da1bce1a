"""Reads the areas of a GeoJSON file as valid shapes in longitude and latitude."""

import json
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from geoldp.device.alphabet import check_label
from geoldp.device.errors import InvalidInput
from geoldp.geo.geometry import Shape, polygons_of, wrap

MAX_BOUNDARY_BYTES = 100_000_000
_CONVERT = "`ogr2ogr -t_srs EPSG:4326 out.geojson FILE` converts most formats and projections."
_ROUNDING = 1e-6  # published files put the edge of the world at values like 180.00000000000006


@dataclass(frozen=True)
class _Area:
    where: str
    properties: Mapping[str, Any]
    polygons: list[Shape]


def read_boundary(path: str | Path) -> Shape:
    """Everything that the file's polygons cover, as one shape."""
    return _merge([polygon for area in _read_areas(Path(path)) for polygon in area.polygons])


def read_named_boundaries(path: str | Path, name_property: str) -> dict[str, Shape]:
    """One shape for each value of a property, in order of name. Features that share a name merge."""
    polygons: dict[str, list[Shape]] = {}
    for area in _read_areas(Path(path)):
        polygons.setdefault(_name(area, name_property), []).extend(area.polygons)
    return {name: _merge(polygons[name]) for name in sorted(polygons)}


def _merge(polygons: list[Shape]) -> Shape:
    return shapely.disjoint_subset_union_all(polygons)


def _name(area: _Area, name_property: str) -> str:
    properties = area.properties
    alike = [key for key in properties if key.strip().casefold() == name_property.strip().casefold()]
    key = alike[0] if len(alike) == 1 else name_property
    if key not in properties:
        known = ", ".join(map(repr, list(properties)[:30])) or "none"
        raise InvalidInput(
            f"{area.where} has no property {name_property!r} (it has {known}). "
            "Give --name-property one that every feature has."
        )
    value = properties[key]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise InvalidInput(f"{area.where}: {key} is {json.dumps(value)[:60]}. Give the feature a name.")
    try:
        return check_label("region name", unicodedata.normalize("NFC", str(value).strip()))
    except InvalidInput as error:
        raise InvalidInput(f"{area.where}: {error}") from None


def _read_areas(path: Path) -> list[_Area]:
    if path.stat().st_size > MAX_BOUNDARY_BYTES:
        raise InvalidInput(
            f"{path} is larger than the limit of {MAX_BOUNDARY_BYTES // 10**6} MB for a boundary. "
            "Simplify it, for example with `ogr2ogr -simplify`."
        )
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid GeoJSON: {error}. {_CONVERT}") from None
    if isinstance(document, dict) and document.get("type") == "FeatureCollection":
        document = document.get("features")
    if isinstance(document, list):
        features = {f"{path}, feature {number}": item for number, item in enumerate(document, start=1)}
    else:
        features = {str(path): document}
    areas = []
    for where, feature in features.items():
        if polygons := list(_polygons(feature, where)):
            properties = feature.get("properties")
            areas.append(_Area(where, properties if isinstance(properties, dict) else {}, polygons))
    if not areas:
        raise InvalidInput(
            f"{path} holds no Polygon or MultiPolygon that encloses an area. Points and lines cannot be "
            "filled: buffer them first, or use --center with --rings."
        )
    return areas


def _polygons(item: Any, where: str) -> Iterator[Shape]:
    match item:
        case {"type": "Feature"}:
            yield from _polygons(item.get("geometry"), where)
        case {"type": "GeometryCollection", "geometries": [*members]}:
            for member in members:
                yield from _polygons(member, where)
        case {"type": "Polygon", "coordinates": [*rings]}:
            yield from _polygon(rings, where)
        case {"type": "MultiPolygon", "coordinates": [*members]}:
            for rings in members:
                yield from _polygon(rings, where)
        case None | {"type": "Point" | "MultiPoint" | "LineString" | "MultiLineString"}:
            pass
        case {"type": "Polygon" | "MultiPolygon" as kind}:
            raise InvalidInput(f"{where}: the {kind} has no list of coordinates.")
        case {"type": str(kind)}:
            raise InvalidInput(f"{where} has the type {kind[:40]!r}, not a GeoJSON polygon's. {_CONVERT}")
        case _:
            raise InvalidInput(f'{where} is not GeoJSON: it is not an object with a "type". {_CONVERT}')


def _polygon(rings: Any, where: str) -> Iterator[Shape]:
    outlines = [_ring(ring, where) for ring in (rings if isinstance(rings, list) else [rings])]
    if not outlines:
        return
    shell, *holes = outlines
    middle = np.array([(shell[:, 0].min() + shell[:, 0].max()) / 2, 0])
    # Across the antimeridian, a hole may have been unwrapped to the other side than its shell.
    holes = [hole + np.array([360, 0]) * np.round((middle - hole.mean(axis=0)) / 360) for hole in holes]
    polygon = shapely.Polygon(shell, holes)
    if not polygon.is_valid:
        polygon = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    yield from polygons_of(wrap(polygon))


def _ring(ring: Any, where: str) -> NDArray[np.float64]:
    """A ring's longitudes and latitudes, with no jump at the antimeridian."""
    try:
        points = np.array([[point[axis] for point in ring] for axis in (0, 1)], dtype=np.float64).T
    except (TypeError, ValueError, LookupError, OverflowError):
        points = np.empty((0, 2))
    if points.ndim != 2 or len(points) < 3 or not np.isfinite(points).all():
        raise InvalidInput(
            f"{where}: a ring must list at least three [longitude, latitude] pairs of numbers, "
            f"not {json.dumps(ring)[:60]}. Check the depth of the brackets."
        )
    _check_range(points, where)
    points[:, 1] = points[:, 1].clip(-90, 90)
    closed = np.append(points[:, 0], points[0, 0])
    steps = np.diff(closed)
    # A step of a whole turn runs along the edge of a world map. Any other long step goes the short way.
    crossing = (np.abs(steps) > 180) & (np.abs(steps) < 360 - 2 * _ROUNDING)
    if crossing.any():
        turns = np.cumsum(np.round(steps / 360))
        if turns[-1]:
            raise InvalidInput(
                f"{where}: a ring crosses longitude 180 and does not come back. Cut it there, or add "
                "corners so that no edge spans more than 180 degrees."
            )
        points[1:, 0] -= 360 * turns[:-1]
    return points


def _check_range(points: NDArray[np.float64], where: str) -> None:
    lons, lats = np.abs(points).T - _ROUNDING
    # Web maps let a shape that straddles the antimeridian run on past 180.
    if lats.max() <= 90 and lons.min() <= 180 and lons.max() <= 360:
        return
    x, y = points[np.argmax((lats > 90) | (lons > 180))]
    if lons.max() <= 90 and lats.max() <= 180:
        cause = "latitude and longitude look swapped. GeoJSON puts longitude first."
    elif lats.max() <= 90 and lons.max() <= 360:
        cause = "longitudes run from -180 to 180."
    else:
        cause = f"the coordinates look projected (metres or feet), not WGS84 degrees. {_CONVERT}"
    raise InvalidInput(f"{where}: [{x:.10g}, {y:.10g}] is not a [longitude, latitude]: {cause}")
