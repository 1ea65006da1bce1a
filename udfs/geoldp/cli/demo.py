"""`geoldp demo`."""

from pathlib import Path

import click


@click.command("demo")
@click.argument(
    "directory", metavar="[DIR]", required=False, type=click.Path(path_type=Path, file_okay=False)
)
def command(directory: Path | None) -> None:
    """Run the whole pipeline on a synthetic city, and show its estimates beside the truth.

    The demo is a dbt project. It is written to DIR (geoldp_demo by default); in a checkout it runs in place.
    """
    from geoldp.warehouse.demo import demo_project, run_demo

    for line in run_demo(demo_project(directory)):
        click.echo(line)
