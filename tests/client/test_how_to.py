"""Follows docs/collect.md as a newcomer would, but for its page, which test_end_to_end.py drives."""

import re
import shlex
import sys
from contextlib import ExitStack

import h3

from support.collector import in_inbox, serving
from support.node import run
from support.real_data import CHECKOUT
from support.warehouse import query


def test_it_leads_to_a_map_of_the_crowd(tmp_path):
    """The busiest cell leads by many standard errors, so secure randomness cannot fail this."""
    folder, collector = tmp_path, None
    text = (CHECKOUT / "docs/collect.md").read_text(encoding="utf-8")
    with ExitStack() as stack:
        for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                run(sys.executable, "-c", block.replace(":8080", f":{collector.port}"), cwd=folder)
                collector.stop()
                continue
            for program, *arguments in map(shlex.split, block.splitlines()):
                if program == "cd":
                    folder /= arguments[0]
                elif arguments[0] == "serve":
                    collector = stack.enter_context(serving(folder / "inbox", *arguments[1:]))
                else:
                    run(sys.executable, "-m", program, *arguments, cwd=folder)
    cells = query(folder / "published.duckdb", "from ldp__cell_estimates order by estimated_count desc")
    assert cells.n_reports[0] == 20_000 and not in_inbox(folder / "inbox")
    assert h3.great_circle_distance(h3.cell_to_latlng(cells.cell[0]), (40.758, -73.985)) < 0.7
    assert cells.cell[0] in (folder / "map.html").read_text(encoding="utf-8")
