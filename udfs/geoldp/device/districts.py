"""Districts: their shapes as stored text, and finding the one that holds a place.

A shape is rings joined by ";". A ring is "x y dx dy dx dy ...": a vertex and then each edge as a step, in
units of 1e-7 degrees, longitude first. Points are rounded to that grid and all else is integer arithmetic,
so every language finds the same district, on a border too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoldp.device.checks import shown
from geoldp.device.errors import InvalidInput
from geoldp.device.hexagons import check_points

Integers = NDArray[np.int64]

UNITS_PER_DEGREE = 10_000_000
MAX_EDGES = 500_000
# The product of two steps stays under 2^52, so a language that has only doubles is exact as well.
MAX_STEP = 6 * UNITS_PER_DEGREE
_EAST, _NORTH = 180 * UNITS_PER_DEGREE, 90 * UNITS_PER_DEGREE
_RING = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,9}) )++")
_TESTS_AT_ONCE = 2**20


def on_grid(degrees: NDArray[np.float64]) -> Integers:
    return np.floor(degrees * UNITS_PER_DEGREE + 0.5).astype(np.int64)


def shape_text(rings: Iterable[Integers]) -> str:
    """From closed rings of (x, y) vertices on the grid."""
    return ";".join(" ".join(map(str, np.diff(ring, axis=0, prepend=0).ravel().tolist())) for ring in rings)


def parse_shape(text: str) -> list[Integers]:
    """The closed rings of (x, y) vertices."""
    return [_parse_ring(ring) for ring in text.split(";")]


def check_edge_count(count: int) -> None:
    if count > MAX_EDGES:
        raise InvalidInput(
            f"the districts have {count:,} vertices, and the limit is {MAX_EDGES:,}. Simplify them with a "
            "tool that keeps shared borders together, such as mapshaper."
        )


def _parse_ring(text: str) -> Integers:
    numbers = text.split(" ")
    if not _RING.fullmatch(text + " ") or len(numbers) % 2 or len(numbers) < 8:
        raise InvalidInput(f"a ring must be four or more pairs of plain integers, not {shown(text)}.")
    steps = np.array(numbers, dtype=np.int64).reshape(-1, 2)
    ring = steps.cumsum(axis=0)
    if (ring[0] != ring[-1]).any():
        raise InvalidInput("a ring must end where it starts.")
    if np.abs(steps[1:]).max() > MAX_STEP:
        raise InvalidInput(f"no step of a ring may be longer than {MAX_STEP:,}.")
    if (np.abs(ring) > (_EAST, _NORTH)).any():
        raise InvalidInput("a ring must stay within longitude 180 and latitude 90.")
    return ring


class DistrictIndex:
    """Looks places up in shapes. The first that holds a place wins; outside all, the index after the last."""

    def __init__(self, names: Sequence[str], shapes: Sequence[str]) -> None:
        # A ring of n edges has 2n + 1 spaces, so an oversized file is refused before it is parsed.
        check_edge_count(sum(shape.count(" ") - shape.count(";") - 1 for shape in shapes) // 2)
        self._edges, boxes = [], []
        for name, shape in zip(names, shapes, strict=True):
            try:
                rings = parse_shape(shape)
            except InvalidInput as error:
                raise InvalidInput(f"in the shape of {name!r}, {error}") from None
            self._edges.append(_rising_edges(rings))
            vertices = np.concatenate(rings)
            boxes.append([*vertices.min(axis=0), *vertices.max(axis=0)])
        self._west, self._south, self._east, self._north = np.array(boxes).T

    def locate_points(self, lats: Any, lons: Any) -> Integers:
        ys, xs = map(on_grid, check_points(lats, lons))
        # A shape holds its west and south borders only, so the map's east and north edges are moved in.
        xs[xs == _EAST], ys[ys == _NORTH] = -_EAST, _NORTH - 1
        order = ys.argsort()
        xs, ys = xs[order], ys[order]
        first, last = ys.searchsorted(self._south), ys.searchsorted(self._north)
        is_near = (
            (first < last) & (self._west <= xs.max(initial=-_EAST)) & (self._east > xs.min(initial=_EAST))
        )
        found = np.full(len(xs), len(self._edges))
        for index in np.flatnonzero(is_near)[::-1].tolist():  # so that the first overwrites the others
            band = xs[first[index] : last[index]]
            boxed = first[index] + np.flatnonzero((band >= self._west[index]) & (band < self._east[index]))
            found[order[boxed[_holds(self._edges[index], xs[boxed], ys[boxed])]]] = index
        return found


def _rising_edges(rings: Sequence[Integers]) -> Integers:
    """The rows x1, y1, x2 and y2, with y1 <= y2."""
    edges = np.concatenate([np.hstack([ring[:-1], ring[1:]]) for ring in rings])
    falls = edges[:, 1] > edges[:, 3]
    edges[falls] = np.roll(edges[falls], 2, axis=1)
    return np.ascontiguousarray(edges.T)


def _holds(edges: Integers, xs: Integers, ys: Integers) -> NDArray[np.bool_]:
    """Whether a ray to the east from each point crosses an odd number of edges. `ys` ascends."""
    x1, y1, x2, y2 = edges
    crossings = np.zeros(len(xs), np.int64)
    for edge, point in _pairs(ys.searchsorted(y1), ys.searchsorted(y2)):
        x, y = x1[edge], y1[edge]
        is_west = (xs[point] - x) * (y2[edge] - y) < (ys[point] - y) * (x2[edge] - x)
        crossings += np.bincount(point[is_west], minlength=len(xs))
    is_odd: NDArray[np.bool_] = crossings % 2 == 1
    return is_odd


def _pairs(first: Integers, last: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Each edge with each point from its `first` to before its `last`, in batches that bound the memory."""
    edges = np.flatnonzero(last > first)
    batch = (last - first)[edges].cumsum() // _TESTS_AT_ONCE
    for some in np.split(edges, np.flatnonzero(np.diff(batch)) + 1):
        counts = last[some] - first[some]
        yield some.repeat(counts), np.arange(counts.sum()) + (last[some] - counts.cumsum()).repeat(counts)
