"""Reads the areas of a GeoJSON file as valid shapes in longitude and latitude."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.errors import GeometryTypeError, ShapelyError
from shapely.geometry import shape

from geoldp.device.alphabet import check_label
from geoldp.device.errors import InvalidInput
from geoldp.geo.geometry import Shape, polygons_of, repaired, wrap

MAX_BOUNDARY_BYTES = 100_000_000
_CONVERT = "`ogr2ogr -t_srs EPSG:4326 out.geojson FILE` converts most formats and projections."
_BAD_RING = "a ring must list three or more [longitude, latitude] pairs of numbers. Check the brackets."
# WGS84, and the national systems in degrees from Greenwich that lie within about two metres of it.
_EPSG_LIKE_WGS84 = "4326|4979|4167|4171|4258|4269|4283|4490|4612|4617|4674|4759|6318|6668|7844"
_LIKE_WGS84 = re.compile(rf'CRS:?8[34]|"WGS ?84"|\b({_EPSG_LIKE_WGS84})\b', re.IGNORECASE)
_ROUNDING = 1e-6  # published files put the edge of the world at values like 180.00000000000006


@dataclass(frozen=True)
class _Area:
    where: str
    properties: Mapping[str, Any]
    polygons: list[Shape]


def read_boundary(path: str | Path) -> Shape:
    """Everything that the file's polygons cover, as one shape."""
    return _merge([polygon for area in _read_areas(Path(path)) for polygon in area.polygons])


def read_boundaries(path: str | Path) -> list[Shape]:
    """One shape for each feature."""
    return [_merge(area.polygons) for area in _read_areas(Path(path))]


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
        return check_label("region name", str(value).strip())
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
    _check_crs(document, str(path))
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


def _check_crs(item: Any, where: str) -> None:
    crs = item.get("crs") if isinstance(item, dict) else None
    if crs and not _LIKE_WGS84.search(named := json.dumps(crs)):
        raise InvalidInput(f"{where} has the CRS {named[:200]}, and must be in WGS84 degrees. {_CONVERT}")


def _polygons(feature: Any, where: str) -> Iterator[Shape]:
    if not isinstance(feature, dict | None) or (feature is not None and "type" not in feature):
        raise InvalidInput(f'{where} is not GeoJSON: it is not an object with a "type". {_CONVERT}')
    geometry = feature.get("geometry") if feature and feature["type"] == "Feature" else feature
    for item in (feature, geometry):
        _check_crs(item, where)
    match geometry:
        case None | {"type": "Point" | "MultiPoint" | "LineString" | "MultiLineString"}:
            return
        case {"type": "GeometryCollection", "geometries": [*members]}:
            yield from (polygon for member in members for polygon in _polygons(member, where))
            return
    try:
        with np.errstate(invalid="ignore"):
            parts = shapely.get_parts(shape({**geometry, "coordinates": _flat(geometry.get("coordinates"))}))
    except GeometryTypeError:
        raise InvalidInput(
            f"{where} is a {geometry['type']!r:.40}, not a GeoJSON polygon. {_CONVERT}"
        ) from None
    except (ShapelyError, TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError):
        raise InvalidInput(f"{where}: {_BAD_RING}") from None
    for part in parts[shapely.get_num_points(shapely.get_exterior_ring(parts)) > 0]:
        shell, *holes = (_unwrapped(shapely.get_coordinates(ring), where) for ring in shapely.get_rings(part))
        middle = np.array([(shell[:, 0].min() + shell[:, 0].max()) / 2, 0])
        # Across the antimeridian, a hole may have been unwrapped to the other side than its shell.
        holes = [hole + np.array([360, 0]) * np.round((middle - hole.mean(axis=0)) / 360) for hole in holes]
        yield from polygons_of(wrap(repaired(shapely.Polygon(shell, holes))))


def _flat(nested: Any) -> Any:
    """Without altitudes and measures, which only some of a ring's points may have."""
    return nested and ([*map(_flat, nested)] if isinstance(nested[0], list) else nested[:2])


def _unwrapped(points: NDArray[np.float64], where: str) -> NDArray[np.float64]:
    """A ring's longitudes and latitudes, with no jump at the antimeridian."""
    if not np.isfinite(points).all():
        raise InvalidInput(f"{where}: {_BAD_RING}")
    _check_range(points, where)
    points[:, 1] = points[:, 1].clip(-90, 90)
    steps = np.diff(points[:, 0])
    # A step of a whole turn runs along the edge of a world map. Any other long step goes the short way.
    crossing = (np.abs(steps) > 180) & (np.abs(steps) < 360 - 2 * _ROUNDING)
    if crossing.any():
        turns = np.cumsum(np.round(steps / 360))
        if turns[-1]:
            raise InvalidInput(
                f"{where}: a ring crosses longitude 180 and does not come back. Cut it there, or add "
                "corners so that no edge spans more than 180 degrees."
            )
        points[1:, 0] -= 360 * turns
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
