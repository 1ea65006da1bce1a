"""Start-up is quick only while the heavy libraries wait for the command that needs them."""

import subprocess
import sys

import pytest

import geoldp

HEAVY = {"dbt", "duckdb", "matplotlib", "pandas", "pyarrow", "scipy", "shapely"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["-c", "import geoldp"], HEAVY | {"numpy", "h3"}),
        (["-c", "from geoldp import Device, Outbox, Protocol"], HEAVY | {"jinja2"}),
        (["-m", "geoldp", "--help"], HEAVY),
    ],
)
def test_starting_imports_nothing_heavy(arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "geoldp" in imported
    assert not imported & unwanted


def test_every_public_name_resolves_and_no_other_does():
    for name in geoldp.__all__:
        assert name in dir(geoldp) and getattr(geoldp, name).__name__ == name
    assert not hasattr(geoldp, "Protocols")
