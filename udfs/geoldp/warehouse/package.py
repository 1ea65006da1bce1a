"""The dbt package that comes with this Python package, and the copy of it that a project keeps."""

import shutil
from pathlib import Path

from geoldp.project import Project

VENDORED = "vendor/geoldp"
_PACKAGE = ("dbt_project.yml", "macros", "models", "tests/data")
_DEMO_ONLY = "models/demo"


def package_root() -> Path:
    """The checkout when this runs from one, since an editable install holds only a stale copy."""
    here = Path(__file__).resolve()
    return here.parents[3] if here.parents[2].name == "udfs" else here.parents[1] / "dbt_package"


def install_package(project: Project) -> None:
    """Bring the project's copy up to date, unless it installs the package in another way."""
    packages = project.root / "packages.yml"
    if not packages.is_file() or VENDORED.encode() not in packages.read_bytes():
        return
    files = {
        name: content
        for name, content in _read(package_root(), _PACKAGE).items()
        if not name.is_relative_to(_DEMO_ONLY)
    }
    # After `dbt deps` the second folder is a link to the first, and has nothing to change.
    for folder in (project.root / VENDORED, project.root / "dbt_packages" / "geoldp"):
        if _read(folder, _PACKAGE) != files:
            shutil.rmtree(folder, ignore_errors=True)
            _write(folder, files)


def copy_demo(folder: Path) -> None:
    """Write the whole demo project: the package with its seeds, its demo models and its profile."""
    _write(folder, _read(package_root(), (*_PACKAGE, "seeds", "profiles.yml")))


def _read(root: Path, entries: tuple[str, ...]) -> dict[Path, bytes]:
    paths = (path for entry in entries for path in (root / entry, *(root / entry).rglob("*")))
    return {
        path.relative_to(root): path.read_bytes()
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }


def _write(folder: Path, files: dict[Path, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
