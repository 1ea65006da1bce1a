"""Commands that need no dbt, each with next to nothing to do, beside a one-model `dbt run`."""

from collections.abc import Iterator
from statistics import median

from benchmarks.speed.baseline import one_model_run
from benchmarks.speed.commands import geoldp
from benchmarks.speed.rows import Row
from benchmarks.speed.server import Setup

LIMIT = 0.15
COMMANDS = (
    "--help",
    "alphabet answers --labels yes,no,maybe",
    "plan --alphabet answers --epsilon 2 --reports 1000",
    "protocol poll --alphabet answers --epsilon 2",
    "privacy",
    "load reports.csv",
)


def start_up(setup: Setup) -> Iterator[Row]:
    """Whole commands, in a new project each time, in turns with the baseline."""
    seconds: dict[str, list[float]] = {line: [] for line in ("init", *COMMANDS)}
    baseline = []
    for number in range(setup.repeats):
        baseline.append(one_model_run(setup.folder).cpu_seconds)
        project = setup.folder / f"start_up_{number}"
        seconds["init"].append(geoldp(setup.folder, f"init {project.name}").cpu_seconds)
        (project / "reports.csv").write_text("protocol_id,report_date,value\npoll,2026-01-05,1\n")
        for line in COMMANDS:
            seconds[line].append(geoldp(project, line).cpu_seconds)
    for line, times in seconds.items():
        yield Row.at_most(f"`geoldp {line.split()[0]}`", median(times), median(baseline), "CPU s", LIMIT)
