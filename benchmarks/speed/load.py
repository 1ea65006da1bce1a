"""`geoldp load` of one Parquet file, beside DuckDB's bare copy of it into a table."""

import shutil
from collections.abc import Iterator
from statistics import median

import duckdb

from benchmarks.speed.commands import geoldp, python
from benchmarks.speed.rows import Row
from benchmarks.speed.server import Setup
from benchmarks.speed.warehouses import CELLS, DAYS
from geoldp.project.scaffold import create_project

N_REPORTS, LIMIT = 20_000_000, 1.5
SHAPES = {
    "with ids and fingerprints": ", uuid() as report_id, 'v1-0593fd21a43aee30' as fingerprint",
    "of three columns": "",
}


def load(setup: Setup) -> Iterator[Row]:
    """Both are timed as whole commands. The days come in order, as in a log."""
    n_reports, file = round(N_REPORTS * setup.scale), setup.folder / "reports.parquet"
    copy = f"import duckdb; duckdb.connect('bare.duckdb').execute(\"create table copied as from '{file}'\")"
    for shape, more_columns in SHAPES.items():
        duckdb.execute(f"""copy (
            select
                'speed' as protocol_id, date '2026-01-05' + (i * {DAYS} // {n_reports})::int as report_date,
                (hash(i) % {CELLS})::bigint as value {more_columns}
            from range({n_reports}) as reports(i)
        ) to '{file}'""")
        pairs = []
        for _ in range(setup.repeats):
            project = create_project(setup.folder / "load")
            ours = geoldp(project.root, f"load ../{file.name}").cpu_seconds
            pairs.append((ours, python(project.root, ["-c", copy]).cpu_seconds))
            with duckdb.connect(project.warehouse) as connection:
                [(n_stored,)] = connection.sql("select count(value) from ldp_reports").fetchall()
            if n_stored != n_reports:
                raise RuntimeError(f"The warehouse holds {n_stored:,} of {n_reports:,} reports.")
            shutil.rmtree(project.root)
        file.unlink()
        ours, bare = map(median, zip(*pairs, strict=True))
        work = f"`geoldp load`, {n_reports:,} reports {shape}"
        yield Row.at_most(work, ours, bare, "CPU s", LIMIT)
