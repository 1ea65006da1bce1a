"""Follows docs/tutorial.md as a newcomer would, from `geoldp init` on. tests/release covers the install."""

import re
import shlex
from pathlib import Path

import h3
from click.testing import CliRunner

from geoldp.cli.main import main
from support.real_data import CHECKOUT


def test_it_leads_to_a_map_and_a_data_frame(tmp_path, monkeypatch):
    """The busiest cell leads by many standard errors, so secure randomness cannot fail this."""
    monkeypatch.chdir(tmp_path)
    names, text = {}, (CHECKOUT / "docs/tutorial.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, names)
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "cd":
                monkeypatch.chdir(*arguments)
                continue
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert (program, result.exit_code) == ("geoldp", 0), result.output
    cells = names["cells"]
    assert len(cells) == 127 and cells.is_released[0]
    assert h3.great_circle_distance((cells.lat[0], cells.lon[0]), (40.758, -73.985)) < 0.6
    assert cells.cell[0] in Path("map.html").read_text(encoding="utf-8")
