import shutil

import pytest

from support.manual import Reader
from support.real_data import CHECKOUT


def pytest_addoption(parser):
    parser.addoption("--rewrite", action="store_true", help="Put the real output into the pages.")


@pytest.fixture
def reader(tmp_path, pytestconfig):
    """Starts in an empty folder."""
    return Reader(tmp_path, rewrites=pytestconfig.getoption("rewrite"))


@pytest.fixture(scope="session")
def first_map(tmp_path_factory, pytestconfig):
    reader = Reader(tmp_path_factory.mktemp("first_map"), rewrites=pytestconfig.getoption("rewrite"))
    reader.follow("docs/tutorials/first-map.md")
    shutil.copytree(reader.folder, reader.folder.with_name("as_built"), symlinks=True)
    return reader


@pytest.fixture
def city(first_map, reader):
    """Starts in the project as the first tutorial left it. It keeps its path, so no build starts afresh."""
    reader.folder = first_map.folder
    shutil.copy(CHECKOUT / "docs/how-to/neighbourhoods.geojson", reader.folder)
    yield reader
    shutil.rmtree(first_map.folder)
    shutil.copytree(first_map.folder.with_name("as_built"), first_map.folder, symlinks=True)
