"""`geoldp shuffle`: the second party's step between devices and the analyst."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from geoldp.device.errors import InvalidInput
from geoldp.device.protocol import Protocol

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("shuffle")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--protocol-file",
    type=click.Path(path_type=Path),
    required=True,
    metavar="F.json",
    help="The protocol file that the devices use.",
)
@click.option("--output", type=FOLDER, required=True, metavar="DIR", help="Where to write the batches.")
@click.option(
    "--record",
    type=FOLDER,
    metavar="DIR",
    help="Where to remember the released periods. Keep it from the analyst.  [default: beside --output]",
)
@click.option(
    "--wait-hours",
    type=click.IntRange(0, 24 * 366),
    default=24,
    show_default=True,
    metavar="H",
    help="Wait this long after a period ends, for devices that were offline.",
)
def command(
    files: tuple[str, ...], protocol_file: Path, output: Path, record: Path | None, wait_hours: int
) -> None:
    """Release each period's sealed reports as one anonymous batch, once enough devices have sent one.

    FILES are files, folders or globs with the columns sender, protocol_id, report_date and sealed. Give all
    that hold an unreleased period, at every run. It needs no project and no private key.
    """
    from geoldp.cli.printing.shuffle_report import summary
    from geoldp.files.paths import find_files
    from geoldp.shuffling.shuffler import shuffle

    protocol = Protocol.from_file(protocol_file)
    found = find_files(files)
    if found.missing:
        raise InvalidInput(f"{found.missing[0]}: no such file or folder. Nothing was released.")
    for path in found.passed_over:
        click.echo(f"Passed over {click.format_filename(path)}: its name is not a table's.")
    if shared := [path for path in found.files if output.resolve() in path.resolve().parents]:
        raise InvalidInput(
            f"{shared[0]} lies in --output, which goes to the analyst. Keep the two folders apart."
        )
    outcome = shuffle(found.files, protocol, output, datetime.now(UTC) - timedelta(hours=wait_hours), record)
    click.echo("\n".join(summary(outcome, protocol)))
