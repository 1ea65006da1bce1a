"""Turns named boundaries into the shapes of a district alphabet, and those back into outlines."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import shapely

from geoldp.device import districts
from geoldp.device.alphabet import MAX_CELLS, Alphabet
from geoldp.device.districts import MAX_STEP, UNITS_PER_DEGREE, Integers
from geoldp.device.errors import InvalidInput
from geoldp.geo.geometry import Shape, area_km2, polygons_of, repaired


class _Overlap(NamedTuple):
    kept_by: str
    lost_by: str
    area_km2: float


def district_alphabet(alphabet_id: str, boundaries: Mapping[str, Shape]) -> tuple[Alphabet, list[str]]:
    """The alphabet, and notes. Of two that overlap the smaller keeps the place, as a park in a borough."""
    names, shapes = list(boundaries), np.array(list(boundaries.values()))
    if len(names) >= MAX_CELLS:
        raise InvalidInput(f"There are {len(names):,} districts, and the limit is {MAX_CELLS - 1:,}.")
    try:
        districts.check_edge_count(int(shapely.get_num_coordinates(shapes).sum()) - len(_rings(shapes)))
    except InvalidInput as error:
        raise InvalidInput(f"Alphabet {alphabet_id}: {error}") from None
    rank = area_km2(shapes).round(9).argsort(kind="stable").argsort()  # equal areas go by name
    own, overlaps = shapes.copy(), []
    for larger, smaller in shapely.STRtree(shapes).query(shapes, predicate="intersects").T.tolist():
        if rank[smaller] < rank[larger] and not shapes[larger].touches(shapes[smaller]):
            shared = polygons_of(own[larger].intersection(shapes[smaller]))
            overlaps.append(_Overlap(names[smaller], names[larger], float(area_km2(shared).sum())))
            own[larger] = own[larger].difference(shapes[smaller])
    texts = {}
    for name, shape in zip(names, own, strict=True):
        rings = [_on_grid(ring) for ring in _rings(shape)]
        texts[name] = districts.shape_text(ring for ring in rings if len(ring) > 3)
        if not texts[name]:
            covering = " and ".join(repr(each.kept_by) for each in overlaps if each.lost_by == name)
            cause = f"is covered by {covering}" if covering else "is under a centimetre wide"
            raise InvalidInput(f"The district {name!r} {cause}, so no place would count for it. Remove it.")
    return Alphabet.from_districts(alphabet_id, texts), _overlap_notes(overlaps)


def _overlap_notes(overlaps: Sequence[_Overlap]) -> list[str]:
    """One line at most, since borders that were drawn twice overlap in slivers all along."""
    if not overlaps:
        return []
    kept_by, lost_by, area = max(overlaps, key=lambda overlap: overlap.area_km2)
    return [
        f"districts overlap (pairs: {len(overlaps):,}), and the smaller of two keeps what they share. "
        f"The most is {area:.3g} km2 of {lost_by!r}, which counts for {kept_by!r}."
    ]


def outlines(shapes: Sequence[str]) -> Shape:
    """One valid shape in longitude and latitude for each stored text."""
    return np.array([_outline(districts.parse_shape(text)) for text in shapes])


def _outline(rings: Sequence[Integers]) -> Shape:
    # Rings that meet no other skip the overlay, which a coast of a thousand islands would repeat each time.
    filled = np.array([repaired(shapely.Polygon(ring / UNITS_PER_DEGREE)) for ring in rings])
    meetings = np.bincount(shapely.STRtree(filled).query(filled, "intersects")[0], minlength=len(filled))
    odd = reduce(shapely.symmetric_difference, filled[meetings > 1], shapely.Polygon())
    parts = polygons_of([odd, *filled[meetings == 1]])
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(list(parts))


def _rings(shape: Shape) -> Shape:
    return shapely.get_rings(polygons_of(shape))


def _on_grid(ring: Shape) -> Integers:
    vertices = districts.on_grid(shapely.get_coordinates(ring).clip((-180, -90), (180, 90)))
    vertices = vertices[np.append(True, np.diff(vertices, axis=0).any(axis=1))]
    # A long edge is halved until it fits. A midpoint is the same from both ends, so neighbours agree on it.
    while (long := np.flatnonzero((np.abs(np.diff(vertices, axis=0)) > MAX_STEP).any(axis=1))).size:
        vertices = np.insert(vertices, long + 1, (vertices[long] + vertices[long + 1]) // 2, axis=0)
    return vertices
