"""Finding the header of delimited text, and its separator, from the column names that a caller expects."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from geoldp.device.errors import InvalidInput
from geoldp.files.content import chunks_of_lines, not_utf8

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 50
MAX_COLUMNS = 2_000

_NUMBER_OR_DATE = re.compile(r"[\[\s(+.-]*\d[\[\]\d\s.,:/TZ+-]*")


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    separator: str
    lines_above: tuple[str, ...]
    is_missing: bool = False  # Then the names are the columns' positions, from 1.


def name_key(name: str) -> str:
    """What is left of a column name without case, spaces, underscores and hyphens."""
    return re.sub(r"[\s_\-\ufeff]", "", unicodedata.normalize("NFKC", name).casefold())


def split_fields(lines: Iterable[str], separator: str) -> list[str]:
    """The fields of the first record. One with a field too long to be a name has none."""
    try:
        fields = next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [field.strip() for field in fields]


def find_header(path: Path, expected: Sequence[str]) -> Header:
    """The first line that holds the most expected names; where none holds any, the first of the widest."""
    lines = [f"{line}\n" for line in next(chunks_of_lines(path), "").split("\n", MAX_TITLE_LINES + 1)]
    lines = lines[: MAX_TITLE_LINES + 1]
    if "\0" in lines[0]:
        raise not_utf8(path)
    keys = {name_key(name) for name in expected if not _NUMBER_OR_DATE.fullmatch(name)}
    candidates = [
        Header(tuple(split_fields(lines[start:], separator)), separator, tuple(lines[:start]))
        for start in range(len(lines))
        for separator in SEPARATORS
    ]

    def fit(line: Header) -> tuple[int, int]:
        names = line.names[: MAX_COLUMNS + 1]
        # Width tells the header from metadata such as "protocol_id,city", and from a padded title. It
        # includes the unnamed first column of pandas and R, and no field that another separator would split.
        last = max((place + 1 for place, name in enumerate(names) if name), default=0)
        return len(keys & set(map(name_key, names))), sum(
            not set(name) & set(";\t|") for name in names[:last]
        )

    best = max(candidates, key=fit)
    alike = [
        line for line in candidates if line.separator == best.separator and len(line.names) == len(best.names)
    ]
    if not fit(best)[0] and _n_numbers(best) and not _is_numbered_by_pandas(best):
        top = next(line for line in alike if _n_numbers(line))
        return Header(
            tuple(str(place + 1) for place in range(len(top.names))), top.separator, top.lines_above, True
        )
    # Sorting a file moves its header down among the rows, which must not then pass for a title.
    for line in alike[: alike.index(best)]:
        if _n_numbers(line) >= 2:
            raise InvalidInput(
                f"{path}: line {len(line.lines_above) + 1} looks like data, but the header is below it, "
                f"on line {len(best.lines_above) + 1}. Move the header to the top."
            )
    return best


def _n_numbers(line: Header) -> int:
    return sum(bool(_NUMBER_OR_DATE.fullmatch(field)) for field in line.names)


def _is_numbered_by_pandas(line: Header) -> bool:
    return all(name == str(place) for place, name in enumerate(filter(None, line.names)))
