"""A protocol's analysis settings: the columns of its row that may be edited, and that are not hashed."""

import re
from collections.abc import Callable, Mapping

from geoldp.device.alphabet import check_id
from geoldp.device.errors import InvalidInput

SETTINGS = ("series", "floor", "target_se", "false_discovery_rate", "population", "retired_on")
DEFAULT_FLOOR = 10
DEFAULT_FALSE_DISCOVERY_RATE = 0.05
MAX_COUNT = 10**12

# What every SQL engine casts alike. Spreadsheets write small numbers with an exponent.
_NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_RULES: dict[str, tuple[Callable[[str], bool], str]] = {
    "floor": (lambda text: float(text) <= MAX_COUNT, "a count of 0 or more, such as 10"),
    "target_se": (
        lambda text: 1e-6 <= float(text) < 1,
        "a share from 0.000001 to under 1, such as 0.01 for 1%",
    ),
    "false_discovery_rate": (
        lambda text: 1e-6 <= float(text) < 1,
        "a share from 0.000001 to under 1, such as 0.05 for 5%",
    ),
    "population": (
        lambda text: text.isdigit() and 1 <= float(text) <= MAX_COUNT,
        "a whole number of devices in digits alone, such as 50000",
    ),
}


def check_settings(row: Mapping[str, str], *, is_sampled: bool) -> None:
    """Check the settings in a protocol's row, where an empty text means the default."""
    if row.get("series"):
        check_id("series", row["series"])
    for name, (is_allowed, expected) in _RULES.items():
        text = row.get(name, "")
        if text and not (_NUMBER.fullmatch(text) and is_allowed(text)):
            raise InvalidInput(f"{name} is {text!r}, and must be {expected}.")
    if row.get("retired_on") and not "1970" <= row["retired_on"] < "2200":
        raise InvalidInput(f"retired_on is {row['retired_on']!r}, and must be a date from 1970 to 2199.")
    if row.get("population") and not is_sampled:
        raise InvalidInput(
            "A population needs a sample rate under 1, because it scales a sample up to all devices. "
            "Leave it out, or give both --population and --sample-rate."
        )
