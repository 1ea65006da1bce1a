"""`geoldp check-client`: whether another client's reports follow a protocol."""

import math
from pathlib import Path

import click

from geoldp.project import Project

EXIT_FAILED = 1
EXIT_TOO_FEW = 3
_FAULTS_SHOWN = 8
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("check-client")
@click.argument("file", type=_FILE)
@click.argument("more", type=_FILE, nargs=-1)
@click.option(
    "--protocol",
    "protocol_id",
    required=True,
    metavar="ID",
    help="The protocol file that the client implements.",
)
def command(file: Path, more: tuple[Path, ...], protocol_id: str) -> None:
    """Test a ported client against a protocol.

    FILE has one fresh report a row: true_index (a list, for a protocol with ticks), and value or bits.
    Under memoization, draw a new stored answer for each row.
    MORE are such files from other launches, with the same true indices: they show a constant seed.
    Exits with 0 on a pass, 1 on a failure, and 3 when there are too few reports to tell.
    """
    from geoldp.conformance.repeats import have_same_start, telling_length
    from geoldp.conformance.sample import Sample, read_sample
    from geoldp.conformance.verdict import EPSILON_TOLERANCE, FALSE_ALARM_RATE, judge
    from geoldp.project.seeds.store import read_protocol

    protocol = read_protocol(Project.current(), protocol_id)
    launches = [read_sample(path, protocol) for path in (file, *more)]
    sample = Sample.joined(launches)
    verdict = judge(sample, protocol.mechanism)
    click.echo(f"Checked {sample.n:,} reports against {protocol.id} ({protocol.mechanism.name}).")
    if (measured := verdict.epsilon) and not math.isnan(measured.estimate):
        click.echo(
            f"Measured epsilon: {measured.estimate:.4g} (95% interval {measured.low:.4g} to "
            f"{measured.high:.4g}). The protocol states {protocol.epsilon:g}."
        )
    if verdict.status == "inconclusive":
        click.echo(
            f"INCONCLUSIVE: too few reports to tell. They do not fix epsilon to within "
            f"{EPSILON_TOLERANCE:.0%}. Send more, with varied true answers; "
            "four times as many halve the interval."
        )
        raise SystemExit(EXIT_TOO_FEW)
    if verdict.status == "pass":
        click.echo("PASS: the reports follow the protocol.")
        length = telling_length(protocol.mechanism, sample.n)
        if not have_same_start(launches, length):
            click.echo(
                "Not tested: whether every launch has the same seed. For that, give a file from each of "
                f"several launches, which start with the same {length:,} or more true indices."
            )
    else:
        click.echo("FAIL: the reports do not follow the protocol.")
        for fault in verdict.faults[:_FAULTS_SHOWN]:
            click.echo(f"  - {fault}")
        if more:
            click.echo("Rows are counted on from one file to the next.")
    click.echo(f"A correct client is wrongly flagged in at most {FALSE_ALARM_RATE:.1%} of runs.")
    if verdict.status == "fail":
        raise SystemExit(EXIT_FAILED)
