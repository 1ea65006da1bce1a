"""`geoldp init`."""

from pathlib import Path

import click


@click.command("init")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
def command(directory: Path) -> None:
    """Make a project in DIR: a dbt project that installs the package."""
    from geoldp.project.scaffold import create_project

    create_project(directory)
    click.echo(
        f"Made a project in {directory}. Inside it, run `geoldp alphabet`, `geoldp protocol`, "
        "`geoldp load` and `geoldp build`, in that order."
    )
