"""Runs dbt in this process, quietly, and turns a failed run into one message."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from typing import Any

from dbt.cli.main import dbtRunner, dbtRunnerResult

from geoldp.device.errors import GeoldpError
from geoldp.project import Project
from geoldp.project.warehouse import full_disk

Status = Callable[[str], None]
Listener = Callable[[Any], None]

_MOST_FAILURES_TOLD = 3
_UNSOUND_ROWS = (
    "A row is doubled or impossible, as when loaded reports were edited. Build again with --full-refresh."
)
_PROFILE_VARIABLES = ("_PROFILES_DIR", "_PROFILE", "_TARGET")
_LOG_TO_FILE_ONLY = ("--log-level", "none", "--log-level-file", "info")
# What dbt and DuckDB put before a message, and the excerpt of SQL that they put after it.
_WRAPPING = re.compile(
    r"(Runtime|Compilation|Database) Error( in .*)?\n|Invalid Input Error: |\n\s*(LINE \d|> in macro)[\s\S]*"
)


class BuildFailed(GeoldpError):
    """dbt failed. The published file is still the last good build."""


def run_dbt(
    project: Project,
    arguments: Sequence[str],
    status: Status = lambda doing: None,
    *,
    finds_profile: bool = False,
    manifest: Any = None,
    listener: Listener = lambda event: None,
) -> list[Any]:
    """The results of a run in which nothing failed. `status` hears what is running whenever that changes.

    The profile is the one in the project's folder, unless dbt `finds_profile` as it does on the command line.
    A `manifest` from `parse` saves parsing again. `listener` hears every event of dbt's.
    """
    running: list[str] = []
    refusals: list[str] = []  # An operation's result does not say why it failed.
    n_done = 0

    def listen(event: Any) -> None:
        nonlocal n_done
        if event.info.name in ("RunningOperationCaughtError", "RunningOperationUncaughtError"):
            refusals.append(_unwrapped(event.data.exc))
        elif event.info.name == "NodeStart":
            running.append(event.data.node_info.node_name)
        elif event.info.name == "NodeFinished" and event.data.node_info.node_name in running:
            running.remove(event.data.node_info.node_name)
            n_done += 1
        else:
            return
        status(f"{n_done} steps done" + "".join(f", running {name}" for name in running[:1]))

    outcome = _invoke(project, dbtRunner(manifest, [listen, listener]), arguments, finds_profile)
    results = list(getattr(outcome.result, "results", []))
    if not outcome.success:
        failures = refusals or [_explain(result) for result in results if result.status in ("error", "fail")]
        message = "\n".join([*failures[:_MOST_FAILURES_TOLD], "The full log is logs/dbt.log."])
        raise full_disk(project, message) or BuildFailed(message)
    return results


def parse(project: Project, flags: Sequence[str] = (), *, finds_profile: bool = False) -> Any:
    """dbt's manifest of the project."""
    return _invoke(project, dbtRunner(), ["parse", "--no-write-json", *flags], finds_profile).result


def _invoke(
    project: Project, runner: dbtRunner, arguments: Sequence[str], finds_profile: bool
) -> dbtRunnerResult:
    logging.raiseExceptions = False  # or a full disk prints a traceback for each line of dbt's log
    # dbt looks for profiles.yml here first, and the path to the warehouse in it is relative.
    with _as_if_a_process(finds_profile), chdir(project.root):
        outcome = runner.invoke([*arguments, "--project-dir", ".", *_LOG_TO_FILE_ONLY])
    if isinstance(outcome.exception, KeyboardInterrupt):
        raise outcome.exception
    if outcome.exception:
        message = f"dbt could not run: {_unwrapped(str(outcome.exception))}"
        raise full_disk(project, message) or BuildFailed(message)
    return outcome


@contextmanager
def _as_if_a_process(finds_profile: bool) -> Iterator[None]:
    """Hides the variables that stand for dbt's flags, which are meant for some other dbt project, and closes
    the DuckDB file afterwards. dbt documents no way to do either, so only this function knows its internals.
    """
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import cli

    variables = [option.envvar for command in cli.commands.values() for option in command.params]
    names = {name for one in variables for name in ([one] if isinstance(one, str) else one or ())}
    names |= {name.replace("DBT_", "DBT_ENGINE_", 1) for name in names}
    names = {name for name in names if not (finds_profile and name.endswith(_PROFILE_VARIABLES))}
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
        os.environ.update(hidden)


def _explain(result: Any) -> str:
    if result.status == "fail":
        is_generic = result.node.name.endswith("_has_sound_rows")
        why = _UNSOUND_ROWS if is_generic else result.node.description
        return f"The test {result.node.name} failed (rows: {result.failures}). {why}".strip()
    return f"{result.node.name} failed: {_unwrapped(result.message or '')}"


def _unwrapped(message: str) -> str:
    return re.sub(r"\n\s+", "\n", _WRAPPING.sub("", message).strip())
