"""What reports add to a whole build, beside bare SQL and the peers' servers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.commands import Steps
from benchmarks.speed.rows import Row
from benchmarks.speed.warehouses import DAYS, Bench

BARE_GROUP_BY = "select protocol_id, report_date, value, count(*) from ldp_reports group by all"
# The least that counts each id once: any one copy, and no check of whether the copies agree.
BARE_DEDUPLICATION = """
    select protocol_id, report_date, value, count(*)
    from (select distinct on (report_id) protocol_id, report_date, value from ldp_reports)
    group by all
"""


@dataclass(frozen=True)
class Setup:
    folder: Path
    scale: float
    repeats: int
    peer_seconds: dict[str, float]

    def a_day(self, n_reports: int) -> int:
        return round(n_reports * self.scale / DAYS)

    def time(self, bench: Bench, label: str, bare_query: str = "select 1") -> tuple[float, float]:
        """The seconds that its reports add to a build, and the query's. They take turns, as speed drifts."""
        empty = Bench(self.folder / "no_reports", bench.protocol.mechanism.name)
        without = Steps("No reports", empty.project.root, empty.time_build)
        full, bare = Steps(label, bench.project.root, bench.time_build), []
        for _ in range(self.repeats):
            without.time_again()
            full.time_again()
            bare.append(bench.time_query(bare_query))
        empty.remove()
        return full.seconds - without.seconds, min(bare)


def _against_peer(work: str, seconds: float, peer_seconds: float, factor: float) -> Row:
    ratio = peer_seconds / seconds
    unit, target = "microseconds a report", f"at least {factor:g} times as fast"
    return Row(work, seconds * 1e6, peer_seconds * 1e6, unit, target, ratio, ratio >= factor)


def pgr(setup: Setup) -> Iterator[Row]:
    seconds, bare, n_reports = _beside(setup, BARE_GROUP_BY, with_ids=False)
    work = f"{n_reports / 1e6:.3g} million pgr reports"
    yield Row.at_most(f"{work} without ids, against a bare GROUP BY", seconds, bare, "s", 3)
    yield _against_peer(
        "The same, against the fastest peer's server", seconds / n_reports, setup.peer_seconds["optimal"], 10
    )


def ids(setup: Setup) -> Iterator[Row]:
    seconds, bare, n_reports = _beside(setup, BARE_DEDUPLICATION, with_ids=True)
    work = f"{n_reports / 1e6:.3g} million pgr reports with ids, against a bare de-duplication"
    yield Row.at_most(work, seconds, bare, "s", 1.5)


def _beside(setup: Setup, bare_query: str, *, with_ids: bool) -> tuple[float, float, int]:
    bench, n_a_day = Bench(setup.folder / "pgr", "pgr"), setup.a_day(50_000_000)
    bench.add_days(range(DAYS), n_a_day, with_ids=with_ids)
    seconds, bare = setup.time(bench, f"pgr reports {'with' if with_ids else 'without'} ids", bare_query)
    bench.remove()
    return seconds, bare, DAYS * n_a_day


def oue(setup: Setup) -> Iterator[Row]:
    bench, n_a_day = Bench(setup.folder / "oue", "oue"), setup.a_day(3_000_000)
    bench.add_days(range(DAYS), n_a_day, with_ids=False)
    work = f"{DAYS * n_a_day / 1e6:.3g} million oue reports"
    seconds = setup.time(bench, work)[0] / (DAYS * n_a_day)
    yield _against_peer(f"{work}, against the fastest peer's server", seconds, setup.peer_seconds["oue"], 1)
    bench.spoil_each_day()
    setup.time(bench, "The same with a faulty list on every day")
    bench.remove()


def memory(setup: Setup) -> Iterator[Row]:
    seconds = []
    for n_reports in (10_000_000, 100_000_000):
        bench = Bench(setup.folder / "memory", "pgr", memory_limit="2GB")
        bench.add_days(range(DAYS), setup.a_day(n_reports), with_ids=True)
        work = f"{n_reports * setup.scale / 1e6:.3g} million reports with ids in 2 GB"
        seconds.append(setup.time(bench, work)[0])
        bench.remove()
    yield Row.at_most(f"{work}, against a tenth of them", seconds[1], seconds[0], "s", 12)
