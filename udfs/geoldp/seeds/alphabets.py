"""Turns the rows of seeds/ldp_alphabets.csv into alphabets, or names the row that is wrong."""

import re
from collections.abc import Collection, Sequence

from geoldp.device.alphabet import Alphabet, check_id
from geoldp.device.errors import InvalidInput
from geoldp.device.hexagons import is_h3_id
from geoldp.seeds.ids import note_spelling
from geoldp.seeds.seed_file import Layout, SeedFile

ALPHABETS = Layout("ldp_alphabets", ("alphabet_id", "cell_index", "cell"), 3)
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_RESTORE = "Restore the seed from version control; to change an alphabet, add one under a new id."


def parse_alphabets(seed: SeedFile, only: Collection[str] | None = None) -> dict[str, Alphabet]:
    """Every alphabet of the seed, or those named in `only`. Rows may stand in any order."""
    groups: dict[str, dict[int, tuple[int, str]]] = {}
    spellings: dict[str, str] = {}
    for row, (alphabet_id, index, cell) in seed.rows():
        if alphabet_id not in groups:
            try:
                note_spelling("alphabet", check_id("alphabet", alphabet_id), spellings)
            except InvalidInput as error:
                raise seed.fault(error, row) from None
            groups[alphabet_id] = {}
        if only is not None and alphabet_id not in only:
            continue
        if not _INDEX.fullmatch(index):
            raise seed.fault(f"cell_index is {index!r}. Write a whole number from 0, in digits alone.", row)
        first_row, _ = groups[alphabet_id].setdefault(int(index), (row, cell))
        if first_row != row:
            raise seed.fault(
                f"the alphabet {alphabet_id!r} has cell_index {index} twice, a duplicate. {_RESTORE}",
                first_row,
                row,
            )
    return {name: _alphabet(seed, name, entries) for name, entries in groups.items() if entries}


def row_of_cell(seed: SeedFile, alphabet_id: str, index: int) -> int:
    return next(row for row, values in seed.rows() if values[:2] == [alphabet_id, str(index)])


def _alphabet(seed: SeedFile, alphabet_id: str, entries: dict[int, tuple[int, str]]) -> Alphabet:
    rows: dict[str, int] = {}
    for expected, index in enumerate(sorted(entries)):
        row, cell = entries[index]
        if index != expected:
            raise seed.fault(
                f"the alphabet {alphabet_id!r} has a gap: cell_index {expected} is missing, and this row "
                f"has {index}. Indices run from 0. {_RESTORE}",
                row,
            )
        if rows.setdefault(cell, row) != row:
            raise seed.fault(
                f"the alphabet {alphabet_id!r} lists the cell {cell!r} twice, a duplicate. {_RESTORE}",
                rows[cell],
                row,
            )
    try:
        return Alphabet(alphabet_id, tuple(rows))
    except InvalidInput as error:
        raise seed.fault(error, *_rows_named(str(error), list(rows.items()))) from None


def _rows_named(message: str, cells: Sequence[tuple[str, int]]) -> list[int]:
    """The rows of the cells that a message quotes, or else the alphabet's first row."""
    words = set(re.findall(r"\w+", message))  # H3 ids go without quotes
    named = [row for cell, row in cells if repr(cell) in message or (cell in words and is_h3_id(cell))]
    return named[:2] or [cells[0][1]]
