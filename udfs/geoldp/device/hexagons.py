"""H3 cells: checking ids and coordinates, and finding the alphabet's cell that holds a place."""

import re
from collections.abc import Sequence
from itertools import repeat
from numbers import Integral
from typing import Any

import numpy as np
from h3.api import basic_int as h3
from numpy.typing import NDArray

from geoldp.device.checks import THE_ANSWER, as_numbers, require_all, shown
from geoldp.device.errors import InvalidInput

_H3_ID = re.compile(r"8[0-9a-fA-F]{14}")
_H3_INTEGER = re.compile(r"[0-9]{18}")
_RESOLUTION_SHIFT = 52


def is_h3_id(text: object) -> bool:
    return isinstance(text, str) and bool(_H3_ID.fullmatch(text)) and h3.is_valid_cell(int(text, 16))


def check_h3_id(text: object, subject: str | None = None) -> str:
    """The id as hex digits in lower case. It may also come as H3's 64-bit integer, or the digits of that.

    A refusal names `subject`, and without one quotes the text.
    """
    is_integer = isinstance(text, Integral | str) and _H3_INTEGER.fullmatch(str(text))
    digits = f"{int(str(text)):x}" if is_integer else text
    if not is_h3_id(digits):
        raise InvalidInput(
            f"{subject or shown(text)} is not an H3 cell id, which is 15 hex digits such as "
            "8828308281fffff, or the same as an integer. An id that passed through a spreadsheet or a float "
            "has lost digits: export it again as text."
        )
    return str(digits).lower()


def check_points(lats: Any, lons: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    latitudes, longitudes = as_numbers("Latitude", lats), as_numbers("Longitude", lons)
    if len(latitudes) != len(longitudes):
        raise InvalidInput(f"There are {len(latitudes):,} latitudes but {len(longitudes):,} longitudes.")
    # h3 would wrap these around without complaint.
    rule = "Latitude comes before longitude and must lie between -90 and 90"
    require_all(np.abs(latitudes) <= 90, rule)
    require_all(np.abs(longitudes) <= 180, "Longitude must lie between -180 and 180")
    return latitudes, longitudes


class HexagonIndex:
    """Looks places up in H3 cells of any resolutions. A place outside them gets the index after the last."""

    def __init__(self, cells: Sequence[str]) -> None:
        self._ids = _as_integers(cells)
        self._order = np.argsort(self._ids)
        self._sorted = self._ids[self._order]
        self.resolutions: tuple[int, ...] = tuple(np.unique(_resolution(self._ids)).tolist())

    def nested_pair(self) -> tuple[int, int] | None:
        """The indices of a cell and of one of its ancestors, if the cells hold such a pair."""
        for resolution in self.resolutions[:-1]:
            ancestors = self._ancestors_at(self._ids, resolution)
            nested = (ancestors < len(self._ids)) & (_resolution(self._ids) > resolution)
            if nested.any():
                return int(nested.argmax()), int(ancestors[nested.argmax()])
        return None

    def locate_points(self, lats: Any, lons: Any) -> NDArray[np.int64]:
        latitudes, longitudes = check_points(lats, lons)
        # Children do not tile their parent exactly, so only the finest resolution is indexed directly.
        finest = map(h3.latlng_to_cell, latitudes.data, longitudes.data, repeat(self.resolutions[-1]))
        return self._locate(np.fromiter(finest, np.int64, len(latitudes)))

    def locate_cells(self, cells: Sequence[str]) -> NDArray[np.int64]:
        ids = _as_integers(cells)
        for resolution in np.unique(_resolution(ids)).tolist():
            if resolution < self.resolutions[-1]:
                finer = self._ids[_resolution(self._ids) > resolution]
                split = np.isin(ids, _parents(finer, resolution))
                if split.any():
                    raise InvalidInput(
                        f"{THE_ANSWER} is coarser than the alphabet's cells there. "
                        f"Give an H3 id of resolution {self.resolutions[-1]} or finer, or coordinates."
                    )
        return self._locate(ids)

    def _locate(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        # No cell stands beside its ancestor, so at most one resolution finds each place.
        found: NDArray[np.int64] = np.minimum.reduce([self._ancestors_at(ids, r) for r in self.resolutions])
        return found

    def _ancestors_at(self, ids: NDArray[np.int64], resolution: int) -> NDArray[np.int64]:
        parents = _parents(ids, resolution)
        place = np.minimum(np.searchsorted(self._sorted, parents), len(self._ids) - 1)
        return np.where(self._sorted[place] == parents, self._order[place], len(self._ids))


def _as_integers(cells: Sequence[str]) -> NDArray[np.int64]:
    return np.array([int(cell, 16) for cell in cells], dtype=np.int64)


def _resolution(ids: NDArray[np.int64]) -> NDArray[np.int64]:
    return (ids >> _RESOLUTION_SHIFT) & 15


def _parents(ids: NDArray[np.int64], resolution: int) -> NDArray[np.int64]:
    """h3.cell_to_parent for a whole array. An id coarser than the resolution gives no valid cell."""
    unused_digits = (1 << 3 * (15 - resolution)) - 1
    return ids & ~(15 << _RESOLUTION_SHIFT) | (resolution << _RESOLUTION_SHIFT) | unused_digits
