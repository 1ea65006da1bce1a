"""Recognising columns that hold true locations or answers, which a report file must never carry."""

import re
import unicodedata
from collections.abc import Sequence

from geoldp.files.source import Column

# A word anywhere in a name, as in pickup_lat or decimalLatitude.
_WORD = re.compile(
    r"lats?|lons?|lngs?|l(at|ong)itud\w*|latl(on|ong|ng)|l(on|ng)lat|[xy]?coord(inate)?s?|geom(etry)?|geography"
    r"|geo(json|hash|point|location)|wk[bt]|gps|easting|northing|quadkey|h3\w*|breitengrad|l(ä|ae)ngengrad"
)
# The whole name, its words joined by single spaces.
_NAME = re.compile(
    r"(\w+ )*long|geo|location|point|(point|pos|position|loc|location) [xy]|(s2 )?cell( ?(id|index))?"
    r"|hex(agon)?( ?id)?|(true|raw) ?(index|cell|value|answer|location)( \w+)*|[纬经緯経經]度|широта|долгота"
)


def location_columns(columns: Sequence[Column]) -> list[str]:
    has_x_and_y = {"x", "y"} <= {" ".join(_words(column.name)) for column in columns}
    return [
        column.name
        for column in columns
        if _is_location(column) or (has_x_and_y and _words(column.name) in (["x"], ["y"]))
    ]


def _is_location(column: Column) -> bool:
    words = _words(column.name)
    # The type's text covers GEOMETRY and the field names of a struct.
    return bool(_NAME.fullmatch(" ".join(words))) or any(map(_WORD.fullmatch, words + _words(column.type)))


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name)).casefold()
    return re.findall(r"h3|s2|[^\W\d_]+", spaced)
