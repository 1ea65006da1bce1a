"""Alphabets as rows of their seed."""

import re
from collections import defaultdict
from collections.abc import Iterator

from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import InvalidInput
from geoldp.project.seeds.ids import unknown
from geoldp.project.seeds.seed_file import Layout, SeedFile

ALPHABETS = Layout("ldp_alphabets", ("alphabet_id", "cell_index", "cell"), ("district_shape",))
# A spreadsheet's cell holds 32,767 characters, and dbt reads no value over 131,072.
_SHAPE_PART = re.compile(r"(.{1,30000})(?: |$)")


def alphabet_rows(alphabet: Alphabet) -> Iterator[dict[str, str]]:
    """A row a cell. A long shape runs on in further rows of its cell, cut at spaces."""
    for index, cell in enumerate(alphabet.cells):
        row = {"alphabet_id": alphabet.id, "cell_index": str(index), "cell": cell}
        if index >= len(alphabet.shapes):
            yield row
            continue
        for number, part in enumerate(_SHAPE_PART.findall(alphabet.shapes[index]), start=1):
            yield row | {"district_shape": f"part {number}: {part}"}


class AlphabetSeed:
    """The seed's rows by alphabet and cell_index. Rows that name no such place are left to the SQL."""

    def __init__(self, seed: SeedFile) -> None:
        self.file = seed
        self._built: dict[str, Alphabet] = {}
        self.places: dict[str, dict[int, list[tuple[int, dict[str, str]]]]] = {}
        for number, row in seed.rows():
            places = self.places.setdefault(row.get("alphabet_id", ""), defaultdict(list))
            index = re.fullmatch(r" *\+?([0-9]{1,9})(\.0*)? *", row.get("cell_index", ""))
            places[int(index[1]) if index else -1].append((number, row))

    def entry(self, alphabet_id: str, index: int) -> tuple[int | None, str, str]:
        """The row number, cell and shape at one place. A place that is missing or in dispute has no cell."""
        rows = self.places[alphabet_id].get(index, [])
        parts = [row.get("district_shape", "").partition(": ") for _, row in rows]
        if len({row.get("cell") for _, row in rows}) != 1:
            return None, "", ""
        shape = " ".join(text for _, _, text in sorted(parts, key=lambda part: (len(part[0]), part[0])))
        return rows[0][0], rows[0][1].get("cell", ""), shape.strip()

    def alphabet(self, alphabet_id: str) -> Alphabet:
        if alphabet_id not in self._built:
            self._built[alphabet_id] = self._build(alphabet_id)
        return self._built[alphabet_id]

    def _build(self, alphabet_id: str) -> Alphabet:
        if alphabet_id not in self.places:
            raise unknown("alphabet", alphabet_id, self.places)
        entries = [self.entry(alphabet_id, index) for index in range(len(self.places[alphabet_id]))]
        cells = tuple(cell for _, cell, _ in entries)
        if "" in cells:
            raise self.file.fault(
                f"the alphabet {alphabet_id!r} needs exactly one cell at cell_index {cells.index('')}. "
                "Restore the seed from version control."
            )
        try:
            return Alphabet(alphabet_id, cells, tuple(shape for _, _, shape in entries if shape))
        except InvalidInput as error:
            raise self.file.fault(error) from None
