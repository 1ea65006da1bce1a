"""Time in the models, from the raw table to ldp__cell_estimates, beside bare SQL and the peers' servers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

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

    def time(self, bench: Bench, label: str, *, full_refresh: bool = True) -> float:
        return _tell(label, [bench.time_models(full_refresh=full_refresh) for _ in range(self.repeats)])


def _tell(label: str, timings: list[float]) -> float:
    print(f"{label}: {', '.join(f'{seconds:.2f}' for seconds in timings)} s in models", flush=True)
    return median(timings)


def _against_peer(work: str, seconds: float, peer_seconds: float, factor: float) -> Row:
    ratio = peer_seconds / seconds
    unit, target = "microseconds a report", f"at least {factor:g} times as fast"
    return Row(work, seconds * 1e6, peer_seconds * 1e6, unit, target, ratio, ratio >= factor)


def pgr(setup: Setup) -> Iterator[Row]:
    for with_ids in (False, True):
        label = "with ids" if with_ids else "without ids"
        bench, n_a_day = Bench(setup.folder / "pgr", "pgr"), setup.a_day(50_000_000)
        fixed = setup.time(bench, "No reports, full")
        fixed_incremental = setup.time(bench, "No reports, incremental", full_refresh=False)
        bench.add_days(range(DAYS), n_a_day, with_ids=with_ids)
        work = f"{DAYS * n_a_day / 1e6:.3g} million pgr reports {label}"
        full = setup.time(bench, work) - fixed
        if with_ids:
            bare = bench.time_query(BARE_DEDUPLICATION, setup.repeats)
            yield Row.at_most(f"{work}, against a bare de-duplication", full, bare, "s", 1.5)
        else:
            yield Row.at_most(
                f"{work}, against a bare GROUP BY", full, bench.time_query(BARE_GROUP_BY, 5), "s", 4
            )
            yield _against_peer(
                "The same, against the fastest peer's server",
                full / (DAYS * n_a_day),
                setup.peer_seconds["optimal"],
                10,
            )
        timings = []
        for day in range(DAYS, DAYS + setup.repeats):
            bench.add_days(range(day, day + 1), n_a_day, with_ids=with_ids)
            timings.append(bench.time_models(full_refresh=False))
        more = _tell(f"One more day {label}", timings) - fixed_incremental
        yield Row.at_most(f"One more day {label}, against the full build", more, full, "s", 0.25)
        print(f"All of `geoldp build --full-refresh`, {label}: {bench.time_build():.1f} s", flush=True)
        bench.remove()


def oue(setup: Setup) -> Iterator[Row]:
    bench, n_a_day = Bench(setup.folder / "oue", "oue"), setup.a_day(3_000_000)
    fixed = setup.time(bench, "No reports, full")
    bench.add_days(range(DAYS), n_a_day, with_ids=False)
    work = f"{DAYS * n_a_day / 1e6:.3g} million oue reports"
    seconds = (setup.time(bench, work) - fixed) / (DAYS * n_a_day)
    yield _against_peer(f"{work}, against the fastest peer's server", seconds, setup.peer_seconds["oue"], 1)
    bench.spoil_each_day()
    setup.time(bench, "The same with a faulty list on every day")
    bench.remove()


def memory(setup: Setup) -> Iterator[Row]:
    seconds = []
    for n_reports in (10_000_000, 100_000_000):
        bench = Bench(setup.folder / "memory", "pgr", memory_limit="2GB")
        fixed = setup.time(bench, "No reports, full")
        bench.add_days(range(DAYS), setup.a_day(n_reports), with_ids=True)
        work = f"{n_reports * setup.scale / 1e6:.3g} million reports with ids in 2 GB"
        seconds.append(setup.time(bench, work) - fixed)
        bench.remove()
    yield Row.at_most(f"{work}, against a tenth of them", seconds[1], seconds[0], "s", 12)
