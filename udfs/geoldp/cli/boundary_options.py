"""What the commands that read a boundary share."""

from collections.abc import Iterable

import click

layer_option = click.option(
    "--boundary-layer", metavar="NAME", help="The layer to read, where the boundary file has several."
)


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Warning: {note}", err=True)
