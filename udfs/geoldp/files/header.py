"""Finding the header of delimited text, and its separator, from the column names that a caller expects."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from geoldp.device.errors import InvalidInput
from geoldp.files.content import MAX_LINE_BYTES, line_too_long, not_utf8, open_text

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 50
MAX_COLUMNS = 2_000


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    separator: str
    lines_above: tuple[str, ...]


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
    lines = _first_lines(path)
    keys = {name_key(name) for name in expected}

    def fit(header: Header) -> tuple[int, int, int]:
        found = len(keys & {name_key(name) for name in header.names[: MAX_COLUMNS + 1]})
        width = sum(map(bool, header.names))
        # A line of metadata such as "protocol_id,city" loses to a wider line with as many names.
        return found, width, -len(header.lines_above)

    header = max(
        (
            Header(tuple(split_fields(lines[start:], separator)), separator, tuple(lines[:start]))
            for start in range(len(lines))
            for separator in SEPARATORS
        ),
        key=fit,
    )
    if fit(header)[0]:
        _refuse_rows_above(path, header)
    return header


def _first_lines(path: Path) -> list[str]:
    lines: list[str] = []
    with open_text(path) as text:
        while len(lines) <= MAX_TITLE_LINES and (line := text.readline(MAX_LINE_BYTES + 2)):
            if len(line) > MAX_LINE_BYTES + 1:
                raise line_too_long(path)
            lines.append(line)
            if sum(map(len, lines)) > MAX_LINE_BYTES // 10:
                break
    if "\0" in lines[0]:
        raise not_utf8(path)
    return lines


def _refuse_rows_above(path: Path, header: Header) -> None:
    """Sorting a file moves its header down among the rows, which must not then pass for a title."""
    for number, line in enumerate(header.lines_above, start=1):
        fields = split_fields([line], header.separator)
        numbers = [field for field in fields if re.fullmatch(r"[\[\]\d\s.,:/TZ+-]+", field)]
        if len(fields) == len(header.names) and len(numbers) >= 2:
            raise InvalidInput(
                f"{path}: line {number} looks like data, but the header is below it, on line "
                f"{len(header.lines_above) + 1}. Move the header to the top."
            )
