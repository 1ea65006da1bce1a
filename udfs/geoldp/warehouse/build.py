"""A build: check the seeds, run `dbt build`, and publish if its tests pass."""

from dbt.artifacts.schemas.run import RunResult
from dbt.contracts.graph.nodes import ModelNode
from tqdm import tqdm

from geoldp.project import Project
from geoldp.seeds.store import check_seeds
from geoldp.warehouse.dbt import run_dbt
from geoldp.warehouse.package import install_package
from geoldp.warehouse.period import read_period, set_period
from geoldp.warehouse.publish import Table, publish
from geoldp.warehouse.store import open_warehouse


def build(project: Project, period: str | None = None, full_refresh: bool = False) -> list[RunResult]:
    """dbt's results, for the warnings and timings in them. A failure leaves the published file as it was."""
    with project.lock():
        check_seeds(project)
        # A locked or newer warehouse gets one line here, where dbt would give a traceback.
        with open_warehouse(project):
            install_package(project)
        if period:
            set_period(project, period)
        with tqdm(desc="Building", unit="node", leave=False, disable=None) as progress:

            def advance(total: int) -> None:
                progress.total = total
                progress.update()

            results = run_dbt(project, ["build", *(["--full-refresh"] if full_refresh else [])], advance)
        publish(project, _published_tables(results), read_period(project))
    return results


def _published_tables(results: list[RunResult]) -> list[Table]:
    return [
        Table(
            name=node.name,
            relation=str(node.relation_name),
            description=node.description,
            columns={name: column.description for name, column in node.columns.items()},
        )
        for node in (result.node for result in results)
        if isinstance(node, ModelNode) and node.config.meta.get("ldp_publish")
    ]
