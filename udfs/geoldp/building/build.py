"""A build: check the seeds, run `dbt build`, and publish if its tests pass."""

from dbt.artifacts.schemas.run import RunResult
from dbt.contracts.graph.nodes import ModelNode

from geoldp.building.dbt import Status, run_dbt
from geoldp.building.period import read_period, set_period
from geoldp.project import Project
from geoldp.project.package import install_package
from geoldp.project.profile import require_local_warehouse
from geoldp.project.seeds.store import check_seeds
from geoldp.project.warehouse import open_warehouse
from geoldp.publishing.publish import publish, published_tables


def build(
    project: Project,
    period: str | None = None,
    full_refresh: bool = False,
    status: Status = lambda doing: None,
) -> list[RunResult]:
    """dbt's results, for the warnings and timings in them. A failure leaves the published file as it was."""
    with project.lock():
        prepare(project)
        if period:
            set_period(project, period)
        results = run_dbt(project, ["build", *(["--full-refresh"] if full_refresh else [])], status)
        status("publishing")
        tables = published_tables(result.node for result in results if isinstance(result.node, ModelNode))
        with open_warehouse(project) as connection:
            publish(project, connection, tables, read_period(project))
    return results


def prepare(project: Project) -> None:
    """What comes before dbt runs. The caller holds the project's lock."""
    require_local_warehouse(project)
    check_seeds(project)
    # A locked or newer warehouse gets one line here, where dbt would give a traceback.
    with open_warehouse(project):
        install_package(project)
