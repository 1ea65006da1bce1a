"""The project's period, kept in dbt_project.yml so that a plain `dbt run` uses it too."""

import re

from geoldp.device.errors import InvalidInput
from geoldp.project import Project
from geoldp.project.atomic import write_atomically

_SETTING = re.compile(r"^([ \t]+ldp_period:[ \t]*)[\"']?(\w+)[\"']?", re.MULTILINE)


def read_period(project: Project) -> str:
    found = _SETTING.search((project.root / "dbt_project.yml").read_text(encoding="utf-8"))
    return found[2] if found else "week"


def set_period(project: Project, period: str) -> None:
    """Rewrites the one line, which keeps the user's comments and layout."""
    path = project.root / "dbt_project.yml"
    text = path.read_text(encoding="utf-8")
    changed, n_found = _SETTING.subn(rf"\g<1>{period}", text)
    if n_found != 1:
        raise InvalidInput(
            f"{path} must have one line `ldp_period: week` under `vars:` for --period to change."
        )
    if changed != text:
        write_atomically(path, changed)
