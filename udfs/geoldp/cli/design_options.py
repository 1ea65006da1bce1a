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
        "--epsilon",
        type=float,
        metavar="E",
        help="The privacy loss of one report, from 0.001 to 20. A lower epsilon is more private, and "
        "noisier.",
    ),
    click.option(
        "--mechanism",
        type=click.Choice(["auto", *MECHANISMS], case_sensitive=False),
        default="auto",
        help="How answers are randomized. The default, auto, picks the most accurate mechanism, but "
        "prefers one whose report is a single integer if that adds under 5% to the variance.",
    ),
    click.option(
        "--truth-probability",
        type=float,
        metavar="T",
        help="For two_coin, the chance of answering truthfully.",
    ),
    click.option(
        "--yes-probability",
        type=float,
        metavar="R",
        help="For two_coin, the chance of saying yes when the answer is random.",
    ),
    click.option("--single-bit", is_flag=True, help="For two_coin, send a single bit for a yes/no question."),
    click.option(
        "--max-ticks", type=int, metavar="W", help="For two_coin, let one answer choose up to W labels."
    ),
    click.option("--sample-rate", type=float, metavar="S", help="The chance that a device takes part."),
    click.option(
        "--population",
        type=int,
        metavar="N",
        help="How many devices are asked each day. It needs --sample-rate.",
    ),
    click.option(
        "--memo-epsilon",
        type=float,
        metavar="E",
        help="Memoize: the device stores one randomized answer for each cell, at this epsilon, and reuses "
        "it.",
    ),
    click.option(
        "--crowd",
        type=int,
        metavar="N",
        help="Use a shuffler, which releases a batch only if at least this many devices are in it.",
    ),
    click.option(
        "--crowd-epsilon",
        type=float,
        metavar="E",
        help="With --crowd, the epsilon of a shuffled batch. Give it in place of --epsilon.",
    ),
    click.option(
        "--delta",
        type=float,
        metavar="D",
        help=f"With --crowd, the delta of a shuffled batch.  [default: {DEFAULT_DELTA}]",
    ),
    click.option(
        "--target-se",
        type=float,
        metavar="S",
        help="The standard error to aim for, as a share: 0.01 is one percentage point.",
    ),
    click.option(
        "--floor",
        type=float,
        metavar="COUNT",
        help=f"Suppress a cell whose estimate is below this many reports.  [default: {DEFAULT_FLOOR}]",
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
