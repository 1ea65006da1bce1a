"""Shapely geometries, in longitude and latitude, for the rows of a DataFrame that name places."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import shapely

from geoldp.device.errors import InvalidInput
from geoldp.geo.geometry import Shape
from geoldp.results.axes import read_parts, read_region_sets
from geoldp.results.estimates import Axis
from geoldp.results.published import Published
from geoldp.results.shapes import as_published, inner_points, place_shapes

if TYPE_CHECKING:
    import pandas as pd

Places = dict[tuple[str, str, str], Shape]  # By part, region set ("" for the part's own cells) and name.


def with_geometry(published: Published, protocol_id: str, frame: "pd.DataFrame") -> "pd.DataFrame":
    """A cell or a region gets its outline and a flow a line. What is no place, such as `other`, gets None."""
    parts = read_parts(published, protocol_id)
    maps = [part for part in parts if part.is_map]
    if not maps:
        raise InvalidInput(f"Protocol {protocol_id} is not about places, so it has no geometry.")
    sets = frame["region_set"].fillna("") if "region_set" in frame else [""] * len(frame)
    places: Places = {}
    for part in maps:
        places |= _places(published, protocol_id, part, set(sets))

    def find(part_names: Iterable[str], names: Iterable[str]) -> Shape:
        return np.array([places.get(key) for key in zip(part_names, sets, names, strict=True)], dtype=object)

    if "origin" in frame:
        ends = (zip(frame[f"{end}_part"], sets, frame[end], strict=True) for end in ("origin", "destination"))
        shapes = _lines(places, *ends)
    elif "cell_index" in frame:
        indices = np.unravel_index(frame["cell_index"].to_numpy(int), [len(part.values) for part in parts])
        names = [maps[0].values[at] for at in indices[parts.index(maps[0])]]
        shapes = find([maps[0].part] * len(frame), names)
    else:
        part_names = frame["part_name"] if "part_name" in frame else [maps[0].part] * len(frame)
        shapes = find(part_names, frame["region" if "region" in frame else "cell"])
    return frame.assign(geometry=shapes)


def _places(published: Published, protocol_id: str, part: Axis, region_sets: set[str]) -> Places:
    """A region's outline is that of the cells that were counted for it."""
    shapes = place_shapes(part.values, part.shapes)
    places = {(part.part, "", name): shape for name, shape in zip(part.values, shapes, strict=False)}
    for axis in read_region_sets(published, protocol_id, part, also=region_sets):
        if axis.region_set in region_sets:
            for name, region in zip(axis.values, axis.regions, strict=True):
                members = [at for at in region.members if at < part.n_places]
                places[part.part, axis.region_set, name] = shapely.union_all(shapes[members])
    places = {key: shape for key, shape in places.items() if not shape.is_empty}
    return dict(zip(places, as_published(np.array([*places.values()])), strict=True))


def _lines(places: Places, *ends: Iterable[tuple[str, str, str]]) -> Shape:
    points = dict(zip(places, inner_points(np.array([*places.values()])), strict=True))
    lines = [
        shapely.LineString([points[key] for key in pair]) if all(key in points for key in pair) else None
        for pair in zip(*ends, strict=True)
    ]
    return np.array(lines, dtype=object)
