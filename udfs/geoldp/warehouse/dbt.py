"""Runs dbt in this process, quietly, and turns a failed run into one message."""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import chdir
from typing import Any

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.artifacts.schemas.run import RunResult
from dbt.cli.main import dbtRunner

from geoldp.device.errors import GeoldpError
from geoldp.project import Project
from geoldp.warehouse.store import full_disk

_MOST_FAILURES_TOLD = 3
_LOG_TO_FILE_ONLY = ("--log-level", "none", "--log-level-file", "debug")
# What dbt and DuckDB put before a message, and the excerpt of SQL that they put after it.
_WRAPPING = re.compile(
    r"(Runtime|Compilation|Database) Error( in .*)?\n|Invalid Input Error: |\n\s*(LINE \d|> in macro)[\s\S]*"
)


class BuildFailed(GeoldpError):
    """dbt failed. The published file is still the last good build."""


def run_dbt(
    project: Project, arguments: Sequence[str], on_node: Callable[[int], None] = lambda total: None
) -> list[RunResult]:
    """The results of a run in which nothing failed. `on_node` hears of each node that ends."""

    def listen(event: Any) -> None:
        if event.info.name in ("LogModelResult", "LogSeedResult"):
            on_node(event.data.total)
        elif event.info.name == "LogTestResult":
            on_node(event.data.num_models)

    logging.raiseExceptions = False  # or a full disk prints a traceback for each line of dbt's log
    # The profile's path to the warehouse is relative, so that a project can be moved.
    with chdir(project.root):
        try:
            outcome = dbtRunner(callbacks=[listen]).invoke(
                [*arguments, "--project-dir", ".", "--profiles-dir", ".", *_LOG_TO_FILE_ONLY]
            )
        finally:
            DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
    if outcome.exception:
        message = f"dbt could not run: {_unwrapped(str(outcome.exception))}"
        raise full_disk(project, message) or BuildFailed(message)
    results: list[RunResult] = list(getattr(outcome.result, "results", []))
    if not outcome.success:
        failures = [_explain(result) for result in results if result.status in ("error", "fail")]
        message = "\n".join([*failures[:_MOST_FAILURES_TOLD], "The full log is logs/dbt.log."])
        raise full_disk(project, message) or BuildFailed(message)
    return results


def _explain(result: RunResult) -> str:
    if result.status == "fail":
        return (
            f"The test {result.node.name} failed (rows: {result.failures}). {result.node.description}".strip()
        )
    return f"{result.node.name} failed: {_unwrapped(result.message or '')}"


def _unwrapped(message: str) -> str:
    return re.sub(r"\n\s+", "\n", _WRAPPING.sub("", message).strip())
