"""The options that `geoldp protocol` and `geoldp plan` share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from geoldp.device.crowd import DEFAULT_DELTA, check_shuffled_rules
from geoldp.device.decimals import plain
from geoldp.device.mechanisms import MECHANISMS
from geoldp.project.seeds.settings import DEFAULT_FALSE_DISCOVERY_RATE, DEFAULT_FLOOR, SETTINGS

if TYPE_CHECKING:
    from geoldp.shuffling.accountant import Request

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--epsilon", type=float, metavar="E", help="The local privacy loss of one report, 0.001 to 20."
    ),
    click.option(
        "--mechanism",
        type=click.Choice(["auto", *MECHANISMS], case_sensitive=False),
        default="auto",
        help="By default auto: the least error, in one integer where that costs under 5% more variance.",
    ),
    click.option(
        "--truth-probability", type=float, metavar="T", help="two_coin: answer truthfully with this chance."
    ),
    click.option(
        "--yes-probability", type=float, metavar="R", help="two_coin: otherwise say yes with this chance."
    ),
    click.option("--single-bit", is_flag=True, help="two_coin: send one bit for a yes/no question."),
    click.option("--max-ticks", type=int, metavar="W", help="two_coin: an answer ticks up to W labels."),
    click.option("--sample-rate", type=float, metavar="S", help="The chance that a device takes part."),
    click.option("--population", type=int, metavar="N", help="Devices asked each day; needs --sample-rate."),
    click.option(
        "--memo-epsilon",
        type=float,
        metavar="E",
        help="Store one answer a cell on the device, at this epsilon.",
    ),
    click.option("--crowd", type=int, metavar="N", help="Shuffled: the fewest devices in a batch."),
    click.option(
        "--crowd-epsilon",
        type=float,
        metavar="E",
        help="Shuffled: the epsilon of a batch, in place of --epsilon.",
    ),
    click.option(
        "--delta",
        type=float,
        metavar="D",
        help=f"Shuffled: the delta of a batch.  [default: {DEFAULT_DELTA}]",
    ),
    click.option("--target-se", type=float, metavar="S", help="The standard error to aim at, as a share."),
    click.option(
        "--floor",
        type=float,
        metavar="COUNT",
        help=f"Release no count that rests on fewer reports.  [default: {DEFAULT_FLOOR}]",
    ),
    click.option(
        "--false-discovery-rate",
        type=float,
        metavar="F",
        help=f"The share of released cells that may be empty.  [default: {DEFAULT_FALSE_DISCOVERY_RATE}]",
    ),
)


def design_options(function: Command) -> Command:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def take_crowd(options: dict[str, Any], period: str | None, max_reports: int | None) -> "Request | None":
    """Remove the crowd's options from a command's, and check the rest against what shuffling needs."""
    crowd, epsilon, delta = (options.pop(name) for name in ("crowd", "crowd_epsilon", "delta"))
    if crowd is None:
        if epsilon is not None or delta is not None:
            raise click.UsageError("--crowd-epsilon and --delta need --crowd.")
        return None
    coins = [options[name] for name in ("truth_probability", "yes_probability", "max_ticks")]
    mechanism = "two_coin" if options["single_bit"] or coins != [None] * 3 else options["mechanism"]
    cap = 1 if max_reports is None else max_reports
    check_shuffled_rules("grr" if mechanism == "auto" else mechanism, options["memo_epsilon"], cap, period)
    from geoldp.shuffling.accountant import Request  # scipy is slow to import

    return Request(crowd, DEFAULT_DELTA if delta is None else delta, str(period), epsilon)


def take_settings(options: dict[str, Any]) -> dict[str, str]:
    """Remove the analysis settings from a command's options, and return those that are set as stored text."""
    values = {name: options.pop(name, None) for name in SETTINGS}
    return {
        name: value if isinstance(value, str) else plain(value)
        for name, value in values.items()
        if value is not None
    }
