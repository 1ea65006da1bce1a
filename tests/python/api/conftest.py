import pytest

from support.notebook import built_city


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return built_city(tmp_path_factory.mktemp("built"))
