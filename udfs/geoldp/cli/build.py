"""`geoldp build`."""

import click

from geoldp.cli.printing.progress import progress
from geoldp.project import Project


@click.command("build")
@click.option(
    "--period",
    type=click.Choice(["day", "week", "month", "all"]),
    help="The period of each estimate. It is kept for later builds; at first it is the protocol's week.",
)
@click.option("--full-refresh", is_flag=True, help="Compute everything again, not only what changed.")
@click.option(
    "--forget-deleted",
    is_flag=True,
    help="Take deleted reports out of the estimates, on every day that has not expired. This cannot be"
    " undone.",
)
def command(period: str | None, full_refresh: bool, forget_deleted: bool) -> None:
    """Build the estimates with dbt, test them, and replace published.duckdb."""
    from geoldp.building.build import build
    from geoldp.cli.printing.build_report import summarize

    project = Project.current()
    with progress("Building") as status:
        built = build(project, period, full_refresh, status, forget_deleted=forget_deleted)
    for line in summarize(project.published):
        click.echo(line)
    for warning in built.warnings:
        click.echo(f"WARN {warning}")
