"""One suite that compares any engine with DuckDB: `pytest tests/engines --engine NAME`."""

import pytest

from support import engines
from support.postgres import NO_SERVER, server_programs


def pytest_addoption(parser):
    parser.addoption("--engine", choices=["postgres", "spark"], default="postgres")


@pytest.fixture(scope="session")
def engine(request, tmp_path_factory):
    name = request.config.getoption("engine")
    if name == "postgres" and not server_programs():
        pytest.exit(NO_SERVER, returncode=1)
    with getattr(engines, name)(tmp_path_factory.mktemp(name)) as started:
        yield started


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    return engines.DuckDB(tmp_path_factory.mktemp("duckdb") / "consumer")
