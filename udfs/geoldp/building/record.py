"""What a finished build leaves for the next one. Without it, the next build runs everything."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from geoldp.building.selection import Graph, Node
from geoldp.project import Project
from geoldp.project.atomic import write_atomically
from geoldp.publishing.publish import Hashes, Table


@dataclass(frozen=True)
class Layout:
    """What follows from the project's files alone."""

    graph: Graph
    tables: dict[str, Table]  # The published ones, by the ids of their nodes.
    time_zones: list[str]
    unneeded_tags: list[str]


@dataclass(frozen=True)
class Record:
    project_digest: str
    layout: Layout
    dates: list[str]
    warehouse_stamp: str
    tables_digest: str | None
    has_device_ids: bool
    published_stamp: str
    published_hashes: Hashes
    warnings: dict[str, str]  # By the ids of their tests.


def read_record(project: Project, project_digest: str | None) -> Record | None:
    """None unless the last build finished, and was of this very project."""
    try:
        fields = json.loads(_path(project).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if fields["project_digest"] != project_digest:
        return None
    layout = fields["layout"]
    layout["graph"] = {name: Node(**node) for name, node in layout["graph"].items()}
    layout["tables"] = {name: Table(**table) for name, table in layout["tables"].items()}
    return Record(**fields | {"layout": Layout(**layout)})


def write_record(project: Project, record: Record) -> None:
    write_atomically(_path(project), json.dumps(asdict(record)))


def remove_record(project: Project) -> None:
    _path(project).unlink(missing_ok=True)


def _path(project: Project) -> Path:
    return project.cache / "last_build.json"
