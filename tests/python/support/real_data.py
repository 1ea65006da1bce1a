"""Real check-ins and boundaries. They may not be redistributed, so tests that need them skip without them."""

import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[3]
FOLDER = Path(os.environ.get("GEOLDP_DATA", CHECKOUT.parent / "shared" / "data"))


def real_file(name):
    path = FOLDER / name
    if not path.exists():
        pytest.skip(f"{name} is not in {FOLDER}; set GEOLDP_DATA to a folder that holds it")
    return path
