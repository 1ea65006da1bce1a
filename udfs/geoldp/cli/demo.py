"""`geoldp demo`: builds the synthetic city's project, and tells how close the estimates came."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from geoldp.device.errors import InvalidInput
from geoldp.project import Project
from geoldp.project.package import copy_demo, package_root

_SHOWN = {
    "demo_city": ("The busiest cells", 10),
    "demo_city_shuffled": ("The same cells, if a second party shuffles the reports", 10),
    "demo_place_by_time": ("The busiest places by hour of the day", 3),
    "demo_survey": ("How people travel, from a 10% sample", 5),
}
_BUSIEST = """
    select cell, estimated_count, ci_low, ci_high, true_count, period_start
    from demo_comparison
    where protocol_id = ? and cell not like 'other%'
    order by period_start desc, true_count desc, cell
    limit ?
"""
_BOTH_WAYS = """
    select epsilon, crowd_epsilon, crowd_delta, sqrt(avg((estimated_count - true_count) ** 2))
    from demo_comparison inner join ldp__privacy using (protocol_id)
    where protocol_id in ('demo_city', 'demo_city_shuffled')
    group by all
    order by crowd_epsilon nulls first
"""


@click.command("demo")
@click.argument(
    "directory", metavar="[DIR]", required=False, type=click.Path(path_type=Path, file_okay=False)
)
def command(directory: Path | None) -> None:
    """Run the whole pipeline on a synthetic city, and show its estimates beside the truth.

    The demo is a dbt project. It is written to DIR (geoldp_demo by default); in a checkout it runs in place.
    """
    for line in run_demo(demo_project(directory)):
        click.echo(line)


def demo_project(directory: Path | None) -> Project:
    if directory is None and Path.cwd().resolve() == package_root():
        return Project.current()
    folder = (directory or Path("geoldp_demo")).absolute()
    if not (folder / "models" / "demo" / "demo_comparison.sql").exists():
        if folder.exists() and any(folder.iterdir()):
            raise InvalidInput(
                f"{folder} already holds other files. Name an empty folder: `geoldp demo DIR`."
            )
        copy_demo(folder)
    return Project(folder)


def run_demo(project: Project) -> Iterator[str]:
    import duckdb

    from geoldp.api.maps import write_map
    from geoldp.building.build import build
    from geoldp.cli.printing.build_report import summarize
    from geoldp.planning.privacy import CROWD_RESTS_ON

    yield "A synthetic city: every check-in is invented, encoded and randomized inside `dbt build`."
    build(project)
    yield from summarize(project.published)
    with duckdb.connect(project.published, read_only=True) as connection:
        for protocol_id, (title, n_rows) in _SHOWN.items():
            rows = connection.execute(_BUSIEST, [protocol_id, n_rows]).fetchall()
            yield f"\n{title} ({protocol_id}, from {rows[0][-1]})"
            yield f"{'cell':<30}{'estimate':>10}{'95% interval':>22}{'truth':>10}"
            for cell, estimate, low, high, truth, _ in rows:
                yield f"{cell:<30}{estimate:>10,.0f}{f'{low:,.0f} to {high:,.0f}':>22}{truth:>10,}"
        [(epsilon, _, _, error), (local, crowd, delta, crowd_error)] = connection.sql(_BOTH_WAYS).fetchall()
        [(n_covered, n_intervals)] = connection.sql(
            "select count_if(is_covered), count(*) from demo_comparison"
        ).fetchall()
    yield f"\n{n_covered} of {n_intervals} intervals ({n_covered / n_intervals:.1%}) hold the true count."
    yield textwrap.fill(
        f"Trusting nobody, at epsilon {epsilon:g}, a cell is typically off by {error:,.0f} check-ins. "
        f"Shuffled, at crowd epsilon {crowd:g} (delta {delta:g}) and local epsilon {local:g}, it is off by "
        f"{crowd_error:,.0f}. {CROWD_RESTS_ON}",
        100,
    )
    shuffled = project.root / "demo_map.shuffled.html"
    write_map(project.published, "demo_city_shuffled", shuffled, title="The same city, shuffled (demo data)")
    for name in ("demo_map.html", "demo_map.png"):
        write_map(project.published, "demo_city", project.root / name, title="A synthetic city (demo data)")
    yield f"The map is {project.root / 'demo_map.html'}, and the shuffled one {shuffled.name}."
