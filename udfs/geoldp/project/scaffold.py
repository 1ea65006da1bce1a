"""Writes a new project: an ordinary dbt project that installs the package."""

import shutil
from pathlib import Path

from geoldp.device.errors import InvalidInput
from geoldp.project import Project
from geoldp.project.package import install_package, package_root
from geoldp.project.seeds.store import write_empty_seeds
from geoldp.project.warehouse import open_warehouse

_TEMPLATE = Path(__file__).parent / "template"


def create_project(path: Path) -> Project:
    project = Project(path.absolute())
    files = {name: _TEMPLATE / name for name in ("dbt_project.yml", "profiles.yml", "packages.yml")}
    files["seeds/_seeds.yml"] = package_root() / "seeds" / "_seeds.yml"
    for name in (*files, "seeds", "vendor/geoldp", project.warehouse.name, project.published.name):
        if (path / name).exists():
            raise InvalidInput(f"{path} already holds {name}. Nothing was changed; choose another folder.")
    if not (path / ".gitignore").exists():
        files[".gitignore"] = _TEMPLATE / "gitignore"

    (path / "seeds").mkdir(parents=True)
    for name, source in files.items():
        shutil.copyfile(source, path / name)
    write_empty_seeds(project)
    install_package(project)
    with open_warehouse(project):  # its empty raw table lets a plain `dbt build` pass at once
        return project
