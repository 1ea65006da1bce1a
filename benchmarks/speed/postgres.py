"""What reports add to a whole `dbt build` on Postgres, beside its own bare SQL."""

import json
import shutil
import time
from collections.abc import Iterator

from benchmarks.speed.commands import Steps, python
from benchmarks.speed.rows import Row
from benchmarks.speed.server import Setup
from benchmarks.speed.warehouses import CELLS, DAYS, EPSILON, RESENT_SHARE
from geoldp import Alphabet, Protocol
from geoldp.project.scaffold import create_project
from geoldp.project.seeds.store import add_alphabets, add_protocols
from tests.python.support.postgres import postgres_server

N_REPORTS, LIMIT = 10_000_000, 5
GROUP_BY = "select protocol_id, report_date, value, count(*) from {} as reports group by 1, 2, 3"
DISTINCT = "(select distinct on (report_id) protocol_id, report_date, value from ldp_reports)"
TABLE = """
    create table ldp_reports (
        protocol_id text, report_date date, value int, fingerprint text, report_id uuid, loaded_at timestamptz
    )
"""
# Randomized values are close to uniform. A resend repeats the number, and so the whole of its report.
REPORTS = """
    insert into ldp_reports
    select
        %(id)s, date '2026-01-05' + (number * %(days)s / %(n_fresh)s)::int,
        abs(hashint8(number) %% %(bound)s), %(fingerprint)s,
        case when %(with_ids)s then md5(number::text)::uuid end, now()
    from (select i %% %(n_fresh)s as number from generate_series(0::bigint, %(n)s - 1) as i) as numbers
"""


class PostgresBench:
    def __init__(self, setup: Setup, login: dict[str, object]) -> None:
        import psycopg2

        self.repeats, self.project = setup.repeats, create_project(setup.folder / "postgres")
        alphabet = Alphabet.from_labels("cells", [f"cell {index}" for index in range(CELLS)])
        self.protocol = Protocol.create("speed", [alphabet], mechanism="pgr", epsilon=EPSILON)
        add_alphabets(self.project, [alphabet])
        add_protocols(self.project, [self.protocol])
        target = {"type": "postgres", "schema": "public", "threads": 1, **login}
        profile = {"geoldp_project": {"outputs": {"default": target}}}
        (self.project.root / "profiles.yml").write_text(json.dumps(profile))
        connection = psycopg2.connect(**login)
        connection.autocommit = True
        self.cursor = connection.cursor()
        self.cursor.execute(TABLE)
        self.build()

    def build(self, *options: str) -> float:
        return python(self.project.root, ["-m", "dbt.cli.main", "build", "--full-refresh", *options]).seconds

    def fill(self, n: int, *, with_ids: bool) -> int:
        """Returns how many of the reports should count."""
        n_fresh = n - round(n * RESENT_SHARE * with_ids)
        sizes = {"n": n, "n_fresh": n_fresh, "days": DAYS, "bound": self.protocol.mechanism.payload_bound}
        names = {"id": self.protocol.id, "fingerprint": self.protocol.fingerprint}
        self.cursor.execute("truncate ldp_reports")
        self.build("--vars", "{ldp_forget_deleted: true}")
        self.cursor.execute(REPORTS, {**sizes, **names, "with_ids": with_ids})
        self.cursor.execute("vacuum analyze ldp_reports")
        return n_fresh

    def time_build(self, n_expected: int) -> float:
        steps = Steps(f"{n_expected:,} reports", self.project.root, self.build)
        for _ in range(self.repeats):
            steps.time_again()
        self.cursor.execute(
            "select coalesce(sum(n_reports), 0) from ldp__cell_estimates where cell_index = 0"
        )
        [(counted,)] = self.cursor.fetchall()
        if counted != n_expected:
            raise RuntimeError(f"The models counted {counted:,} of {n_expected:,} reports.")
        return steps.seconds

    def time_query(self, sql: str) -> float:
        """Into an ordinary table, as a model writes: a temporary one could change the plan."""
        times = []
        for _ in range(self.repeats):
            start = time.perf_counter()
            self.cursor.execute(f"drop table if exists result; create table result as {sql}")
            times.append(time.perf_counter() - start)
        return min(times)


def postgres(setup: Setup) -> Iterator[Row]:
    n = round(N_REPORTS * setup.scale)
    with postgres_server(work_mem="64MB", shared_buffers="2GB", max_wal_size="8GB") as login:
        bench = PostgresBench(setup, login)
        fixed = bench.time_build(0)
        for with_ids, against, table in (
            (False, "GROUP BY", "ldp_reports"),
            (True, "de-duplication", DISTINCT),
        ):
            ours = bench.time_build(bench.fill(n, with_ids=with_ids)) - fixed
            work = f"Postgres, {n / 1e6:.3g} million pgr reports {'with' if with_ids else 'without'} ids"
            bare = bench.time_query(GROUP_BY.format(table))
            yield Row.at_most(f"{work}, against a bare {against}", ours, bare, "s", LIMIT)
    shutil.rmtree(bench.project.root)
