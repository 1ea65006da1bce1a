"""Regions as rows of their seed."""

from geoldp.device.alphabet import check_id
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
