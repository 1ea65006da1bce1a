"""The options that `geoldp protocol` and `geoldp plan` share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from geoldp.device.crowd import DEFAULT_DELTA
from geoldp.device.mechanisms import MECHANISMS
from geoldp.project.seeds.settings import DEFAULT_FALSE_DISCOVERY_RATE, DEFAULT_FLOOR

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
