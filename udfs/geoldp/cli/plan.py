"""`geoldp plan`: whether a map or a survey can work, before anything ships."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geoldp.cli.boundary_options import layer_option, warn
from geoldp.cli.design_options import design_options, take_crowd, take_settings
from geoldp.cli.printing import plan_report
from geoldp.device.crowd import BATCH_DAYS
from geoldp.device.protocol import MAX_REPORTS
from geoldp.planning.plan import Design, solve, stand_in_alphabet
from geoldp.project import Project
from geoldp.project.seeds.settings import MAX_COUNT, check_settings
from geoldp.project.seeds.store import read_named_alphabets

if TYPE_CHECKING:
    from geoldp.planning.map_plan import Grid


@click.command("plan")
@click.option("--alphabet-size", type=int, metavar="D", help="The number of cells, with `other`.")
@click.option(
    "--alphabet",
    "alphabet_ids",
    multiple=True,
    metavar="ID",
    help="From this project; repeat it for a product.",
)
@click.option(
    "--boundary",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of polygons. Compares resolutions and mechanisms.",
)
@layer_option
@click.option("--resolution", type=click.IntRange(0, 15), help="With --boundary: consider only this one.")
@click.option(
    "--devices",
    "--reports",
    "reports",
    type=click.IntRange(1, MAX_COUNT),
    metavar="N",
    help="Devices that report in one period, after any sampling. With no cap, count their reports.",
)
@design_options
@click.option(
    "--max-reports",
    type=click.IntRange(1, MAX_REPORTS),
    metavar="K",
    help="With --memo-epsilon: the most that one device sends in that period; 1 by default.",
)
@click.option(
    "--per",
    "period",
    type=click.Choice(list(BATCH_DAYS), case_sensitive=False),
    help="With --crowd: the period of a batch.  [default: week]",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    alphabet_size: int | None,
    alphabet_ids: tuple[str, ...],
    boundary: Path | None,
    boundary_layer: str | None,
    resolution: int | None,
    reports: int | None,
    epsilon: float | None,
    max_reports: int | None,
    period: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the error, the devices or the epsilon from the other two.

    Give two of --epsilon, --devices and --target-se, or all three for a verdict. Errors are shares: 0.01 is
    one percentage point. Only --alphabet needs a project.

    With --crowd, give one of --crowd-epsilon, --epsilon and --target-se, and see a shuffled protocol beside a
    local one. --devices is then the crowd by default.
    """
    if sum([alphabet_size is not None, bool(alphabet_ids), boundary is not None]) != 1:
        raise click.UsageError("Give exactly one of --alphabet-size, --alphabet and --boundary.")
    if boundary is None and resolution is not None:
        raise click.UsageError("--resolution needs --boundary.")
    if boundary is None and boundary_layer is not None:
        raise click.UsageError("--boundary-layer needs --boundary.")
    if boundary is not None and (options["single_bit"] or options["max_ticks"] is not None):
        raise click.UsageError("--single-bit and --max-ticks are for labels, not for a --boundary.")
    request = take_crowd(options, period or "week", max_reports)
    if request is None and period is not None:
        raise click.UsageError("--per needs --crowd.")
    if request is None and max_reports is not None and options["memo_epsilon"] is None:
        raise click.UsageError("--max-reports changes the error only with --memo-epsilon.")
    target_se, population = options["target_se"], options["population"]
    tuning = {name: options[name] for name in ("floor", "false_discovery_rate") if options[name] is not None}
    check_settings(take_settings(options), is_sampled=options["sample_rate"] not in (None, 1))
    design = Design((), options, repeats=max_reports or 1, **tuning)
    if boundary is None:
        named = read_named_alphabets(Project.current(), alphabet_ids) if alphabet_size is None else None
        design = replace(design, alphabets=named or (stand_in_alphabet(alphabet_size or 0),))
    if request is not None:
        from geoldp.cli.printing import crowd_plan_report
        from geoldp.planning.crowd_plan import plan_crowd, plan_crowd_map

        if reports is not None and reports < request.crowd:
            raise click.UsageError(
                "--devices (--reports) is below --crowd, so no batch would ever be released."
            )
        givens = (design, request, epsilon, reports or request.crowd, target_se)
        grid, both = (
            plan_crowd_map(_grids(boundary, boundary_layer, resolution), *givens)
            if boundary
            else (None, plan_crowd(*givens))
        )
        if as_json:
            click.echo(json.dumps(crowd_plan_report.as_json(both, population, grid), indent=2))
        else:
            click.echo("\n".join(crowd_plan_report.describe(both, grid)))
        return
    if sum([epsilon is not None or design.has_coins, reports is not None, target_se is not None]) < 2:
        raise click.UsageError(
            "Give at least two of --epsilon (or the two coins), --devices (or --reports) and --target-se."
        )

    if boundary is not None:
        from geoldp.cli.printing import map_plan_report
        from geoldp.planning.map_plan import plan_map

        comparison = plan_map(
            _grids(boundary, boundary_layer, resolution), design, epsilon, reports, target_se
        )
        if as_json:
            click.echo(json.dumps(map_plan_report.as_json(comparison, population), indent=2))
        else:
            click.echo("\n".join(map_plan_report.describe(comparison, population, boundary)))
        return

    plan = solve(design, epsilon, reports, target_se)
    if as_json:
        click.echo(json.dumps(plan_report.as_json(plan, population), indent=2))
    else:
        click.echo("\n".join(plan_report.describe(plan, population)))


def _grids(boundary: Path, layer: str | None, resolution: int | None) -> "list[Grid]":
    from geoldp.geo.boundary import read_boundary
    from geoldp.geo.cover import Cover
    from geoldp.planning.map_plan import grids

    areas = read_boundary(boundary, layer=layer)
    warn(areas.notes)
    return grids(Cover(areas.whole), resolution)
