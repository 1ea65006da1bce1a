"""A copy of tests/consumer, with the package installed by `dbt deps`."""

import shutil
from pathlib import Path

from geoldp.building.dbt import run_dbt
from geoldp.project import Project

CHECKOUT = Path(__file__).resolve().parents[3]


def consumer_project(folder):
    shutil.copytree(CHECKOUT / "tests" / "consumer", folder)
    packages = folder / "packages.yml"
    packages.write_text(packages.read_text().replace("../..", str(CHECKOUT)))
    project = Project(folder)
    run_dbt(project, ["deps"])
    return project
