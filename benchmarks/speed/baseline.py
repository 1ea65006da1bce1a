"""The yardstick for whole commands: `dbt run` of a project with one trivial model on DuckDB."""

from pathlib import Path

from benchmarks.speed.commands import Cost, python

_FILES = {
    "dbt_project.yml": "name: baseline\nprofile: baseline\nflags: {send_anonymous_usage_stats: false}\n",
    "profiles.yml": "baseline: {target: local, outputs: {local: {type: duckdb, path: baseline.duckdb}}}\n",
    "models/one.sql": "select 1 as one\n",
}
_RUN = ["-c", "from dbt.cli.main import cli; cli()", "run"]


def one_model_run(folder: Path) -> Cost:
    """One run in a project under `folder`. The first call runs it once more, so that its parse is saved."""
    project = folder / "baseline"
    if not project.exists():
        (project / "models").mkdir(parents=True)
        for name, text in _FILES.items():
            (project / name).write_text(text)
        python(project, _RUN)
    return python(project, _RUN)
