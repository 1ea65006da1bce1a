"""What `geoldp shuffle` says about a run: counts only, and nothing of any one sender."""

import click

from geoldp.device.protocol import Protocol
from geoldp.shuffling.shuffler import Outcome, Period
from geoldp.text import counted

_WAITING_SHOWN = 10


def summary(outcome: Outcome, protocol: Protocol) -> list[str]:
    lines = [
        f"Released {click.format_filename(path)}, left by an interrupted run." for path in outcome.recovered
    ]
    lines.append(f"Read {counted(outcome.n_rows, 'row')} for {protocol.id}.")
    repeats = {
        "beyond a sender's one for the period": sum(p.n_rows - p.n_senders for p in outcome.periods),
        "as copies of another sender's envelope": sum(p.n_senders - p.n_envelopes for p in outcome.periods),
    }
    lines += [f"  {n:,} dropped {reason}" for reason, n in (outcome.dropped | repeats).items() if n]
    # A sender can name any date, and each would get a line.
    waiting = [period for period in outcome.periods if period.status in ("open", "short")]
    unlisted = set(sorted(waiting, key=lambda period: -period.n_envelopes)[_WAITING_SHOWN:])
    lines += [f"{p.first_day}: {_fate(p, protocol)}" for p in outcome.periods if p not in unlisted]
    if unlisted:
        held = sum(period.n_envelopes for period in unlisted)
        lines.append(
            f"Held back too: {counted(held, 'envelope')} of {counted(len(unlisted), 'other period')}."
        )
    return lines


def _fate(period: Period, protocol: Protocol) -> str:
    assert protocol.crowd is not None
    envelopes = counted(period.n_envelopes, "envelope")
    awaited = f"{'next ' * (protocol.pick == 'random')}{protocol.report_period}"
    return {
        "released": f"released {envelopes} as {click.format_filename(period.path)}.",
        "released_before": f"already released; {period.n_late:,} came late and will never go out.",
        "open": f"holding {envelopes} until the {awaited} has ended.",
        "short": f"holding {envelopes}, short of the crowd of {protocol.crowd.size:,}.",
    }[period.status]
