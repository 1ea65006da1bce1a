"""Seeds and a protocol file with a random pick and a local calendar, as they were first written."""

import shutil
from pathlib import Path

from geoldp import Protocol
from geoldp.project import Project
from geoldp.project.seeds.store import read_protocol

SAMPLES = Path(__file__).parents[2] / "formats" / "v3"


def test_the_seeds_still_give_the_very_file_that_devices_hold(tmp_path):
    shutil.copytree(SAMPLES / "seeds", tmp_path / "seeds")
    (tmp_path / "dbt_project.yml").touch()
    protocol = read_protocol(Project(tmp_path), "local")
    assert (protocol.pick, protocol.time_zone, protocol.week_start) == (
        "random",
        "America/New_York",
        "sunday",
    )
    assert protocol == Protocol.from_file(SAMPLES / "local_protocol.json")
    assert protocol.to_json() == (SAMPLES / "local_protocol.json").read_text(encoding="utf-8")
