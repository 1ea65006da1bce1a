import pytest

from support.consumer import CHECKOUT
from support.installs import UV, environment, run


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(UV, "build", "--wheel", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def from_wheel(wheel):
    return environment(wheel.parent / "venv", wheel)
