"""Regions as rows of their seed."""

from collections.abc import Mapping, Sequence

from geoldp.device.alphabet import check_id
from geoldp.device.decimals import plain
from geoldp.device.errors import InvalidInput
from geoldp.project.seeds.seed_file import Layout

REGIONS = Layout(
    "ldp_regions", ("region_set", "region", "alphabet_id", "cell"), ("outside_share", "missed_share", "fit")
)


def check_region_set(region_set: str) -> str:
    if check_id("region set", region_set).lower().startswith("h3_res_"):
        raise InvalidInput(
            f"The region set {region_set!r} starts with h3_res_, which is reserved for the H3 "
            "parents that every build adds. Choose another id."
        )
    return region_set


def region_rows(
    region_set: str,
    alphabet_id: str,
    regions: Mapping[str, Sequence[str]],
    shares: Mapping[str, tuple[float, float]],
    fits: Mapping[str, Mapping[str, str]],
) -> list[dict[str, str]]:
    rows = []
    for region, cells in regions.items():
        texts = (plain(round(share, 4)) for share in shares.get(region, ()))
        row = {"region_set": region_set, "alphabet_id": alphabet_id, "region": region}
        row |= zip(REGIONS.optional, texts, strict=False)
        cell_fits = dict.fromkeys(cells, "") | dict(fits.get(region, {}))
        rows += [row | {"cell": cell, "fit": fit} for cell, fit in cell_fits.items()]
    return rows
