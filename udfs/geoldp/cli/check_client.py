"""`geoldp check-client`: whether another client's reports follow a protocol."""

import math
from pathlib import Path

import click

from geoldp.project import Project

EXIT_FAILED = 1
EXIT_TOO_FEW = 3
_FAULTS_SHOWN = 8


@click.command("check-client")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--protocol", "protocol_id", required=True, metavar="ID", help="What the client implements.")
def command(file: Path, protocol_id: str) -> None:
    """Test a ported client against a protocol.

    FILE has one fresh report a row: true_index (a list, for a protocol with ticks), and value or bits.
    Under memoization, draw a new stored answer for each row.
    Exits with 0 on a pass, 1 on a failure, and 3 when there are too few reports to tell.
    """
    from geoldp.conformance.sample import read_sample
    from geoldp.conformance.verdict import EPSILON_TOLERANCE, FALSE_ALARM_RATE, judge
    from geoldp.seeds.store import read_protocol

    protocol = read_protocol(Project.current(), protocol_id)
    sample = read_sample(file, protocol)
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
    else:
        click.echo("FAIL: the reports do not follow the protocol.")
        for fault in verdict.faults[:_FAULTS_SHOWN]:
            click.echo(f"  - {fault}")
    click.echo(f"A correct client is wrongly flagged in at most {FALSE_ALARM_RATE:.1%} of runs.")
    if verdict.status == "fail":
        raise SystemExit(EXIT_FAILED)
