"""Brings a boundary's coordinates to WGS84 longitude and latitude."""

import json
import re
from collections.abc import Sequence
from typing import Any

import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from geoldp.device.errors import InvalidInput
from geoldp.geo.geometry import Shape

# WGS84, and the national systems in degrees from Greenwich that lie within about two metres of it. They are
# never shifted, so a fingerprint does not depend on which of PROJ's grids a computer has.
_EPSG_LIKE_WGS84 = "4326|4979|4167|4171|4258|4269|4283|4490|4612|4617|4674|4759|6318|6668|7844"
_LIKE_WGS84 = re.compile(rf'CRS:?8[34]|"WGS ?84"|\b({_EPSG_LIKE_WGS84})\b', re.IGNORECASE)
_CODE = re.compile(r"\b(EPSG|ESRI)\b.*?\b(\d{4,6})\b", re.IGNORECASE)
_NAMES_A_FILE = re.compile(r"PARAMETERFILE|(grids|init|file|model)\s*=(?!@null\b)", re.IGNORECASE)


def crs_of_json(members: Sequence[Any], where: str) -> str:
    """The system that a file's `crs` members name, its own first. Of a link, only the text is read."""
    own, *inner = (_named(member, where) for member in members)
    if others := set(inner) - {own}:
        raise InvalidInput(
            f"{where} is in {own}, and has a feature in {min(others)}. Give the whole file one crs."
        )
    return own


def _named(member: Any, where: str) -> str:
    text = json.dumps(member)
    if not member or _LIKE_WGS84.search(text):
        return "EPSG:4326"
    if code := _CODE.search(text[:1000]):
        return f"{code[1].upper()}:{code[2]}"
    raise InvalidInput(
        f"{where} has the crs {text[:200]}, which gives no code such as EPSG:2263. Write its code there: "
        "links are not followed."
    )


def in_degrees(shapes: Shape, system: Any, where: str) -> tuple[Shape, list[str]]:
    """The shapes in WGS84, and notes. `system` is whatever pyproj takes for one, or None."""
    if system is None:
        return shapes, [f"{where} names no coordinate system, and was read as longitude and latitude."]
    try:
        if _NAMES_A_FILE.search(str(system)):
            raise ProjError("it refers to another file")
        crs = CRS.from_user_input(system).to_2d()
        base = crs.geodetic_crs
        is_like_wgs84 = base is not None and _LIKE_WGS84.search(":".join(base.to_authority() or ()))
        if is_like_wgs84 and crs.is_geographic and not crs.is_derived:
            return shapes, []
        notes = []
        try:
            target = base if is_like_wgs84 else "EPSG:4326"
            transformer = Transformer.from_crs(crs, target, always_xy=True, allow_ballpark=False)
        except ProjError:
            transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
            notes = [f"{where} has a datum with no known shift to WGS84. Borders may be some 100 metres off."]
    except ProjError as error:
        raise InvalidInput(
            f"The coordinate system of {where} cannot be used: {error!s:.200}. Save it in EPSG:4326."
        ) from None
    return shapely.transform(shapes, transformer.transform, interleaved=False), notes
