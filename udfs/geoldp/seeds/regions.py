"""Checks the rows of seeds/ldp_regions.csv."""

from collections.abc import Mapping

from geoldp.device.alphabet import Alphabet, check_id, check_label
from geoldp.device.errors import InvalidInput
from geoldp.seeds.ids import note_spelling, unknown
from geoldp.seeds.seed_file import Layout, SeedFile

REGIONS = Layout("ldp_regions", ("region_set", "region", "alphabet_id", "cell"), 4)
_RESERVED_PREFIX = "h3_res_"


def check_region_set(region_set: str) -> str:
    if check_id("region set", region_set).lower().startswith(_RESERVED_PREFIX):
        raise InvalidInput(
            f"The region set {region_set!r} starts with {_RESERVED_PREFIX}, which is reserved for the H3 "
            "parents that every build adds. Choose another id."
        )
    return region_set


def check_regions(seed: SeedFile, alphabets: Mapping[str, Alphabet]) -> None:
    cells = {name: frozenset(alphabet.cells) for name, alphabet in alphabets.items()}
    spellings: dict[str, str] = {}
    regions: set[tuple[str, str]] = set()
    first_rows: dict[tuple[str, str, str], int] = {}
    for row, (region_set, region, alphabet_id, cell) in seed.rows():
        try:
            if (region_set, region) not in regions:
                note_spelling("region set", check_region_set(region_set), spellings)
                regions.add((region_set, check_label("region name", region)))
            if alphabet_id not in cells:
                raise unknown("alphabet", alphabet_id, cells)
        except InvalidInput as error:
            raise seed.fault(error, row) from None
        if cell not in cells[alphabet_id]:
            raise seed.fault(
                f"the cell {cell!r} of the region {region!r} is not in the alphabet {alphabet_id!r}. "
                "Spell it as seeds/ldp_alphabets.csv does, or delete the row.",
                row,
            )
        first_row = first_rows.setdefault((region_set, alphabet_id, cell), row)
        if first_row != row:
            raise seed.fault(
                f"the cell {cell!r} is listed twice in the region set {region_set!r}, and would be counted "
                "twice. Delete one row; regions that overlap belong in separate sets.",
                first_row,
                row,
            )
