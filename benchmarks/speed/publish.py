"""The peak memory of `geoldp publish`, with a table of a project's own at two sizes."""

import json
import shutil
from collections.abc import Iterator

from benchmarks.speed.commands import geoldp, python
from benchmarks.speed.rows import Row
from benchmarks.speed.server import Setup
from geoldp.project.scaffold import create_project
from tests.python.support.postgres import postgres_server

N_ROWS, GROWTH, LIMIT = 8_000_000, 4, 1.25
MODEL = """
    {{{{ config(materialized='table', meta={{'ldp_publish': true}}) }}}}
    select i, md5(i::text) as label, md5((-i)::text) as note, sqrt(i) as a, ln(i) as b, sin(i) as c
    from generate_series(1, {}) as numbers (i)
"""
NO_REPORTS = "create table if not exists ldp_reports (protocol_id text, report_date date, value int)"


def memory(setup: Setup) -> Iterator[Row]:
    n = round(N_ROWS * setup.scale)
    with postgres_server() as login:
        targets = {
            "DuckDB": {"type": "duckdb", "path": "own.duckdb"},
            "Postgres": {"type": "postgres", "schema": "public", "threads": 1, **login},
        }
        for engine, target in targets.items():
            root = create_project(setup.folder / "publish").root
            (root / "profiles.yml").write_text(
                json.dumps({"geoldp_project": {"outputs": {"default": target}}})
            )
            with (root / "dbt_project.yml").open("a") as settings:
                settings.write(f"on-run-start: {NO_REPORTS}\n")
            (root / "models").mkdir()
            peaks = []
            for n_rows, command in ((n // GROWTH, "build"), (n, "run --select large")):
                (root / "models" / "large.sql").write_text(MODEL.format(n_rows))
                python(root, ["-m", "dbt.cli.main", *command.split()])
                cost = geoldp(root, "publish")
                print(f"{engine}: published {n_rows:,} rows in {cost.cpu_seconds:.0f} CPU s", flush=True)
                peaks.append(cost.gigabytes)
            work = f"Publishing {n / 1e6:.3g} million rows from {engine}, against a quarter of them"
            yield Row.at_most(work, peaks[1], peaks[0], "GB", LIMIT)
            shutil.rmtree(root)
