"""`geoldp keygen`: the analyst's key pair for shuffled protocols."""

from pathlib import Path

import click


@click.command("keygen")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Make a key pair for shuffled protocols: the private key in FILE, the public one in FILE.pub.

    Devices seal their reports with the public key, and `geoldp load --private-key FILE` opens them.
    """
    from geoldp.shuffling.keys import generate

    public, ignore_file = generate(file)
    click.echo(
        f"The public key is {click.format_filename(public)}. Give it to `geoldp protocol --public-key`."
    )
    click.echo(
        f"The private key is {click.format_filename(file)}, and only you can read it. Back it up in a secret "
        "store: without it no batch opens. Never give it to the shuffler."
    )
    if ignore_file:
        click.echo(
            f"Added it to {click.format_filename(ignore_file)}. A folder outside the project is safer."
        )
