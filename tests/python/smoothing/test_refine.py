import duckdb
import h3
import numpy as np
import pandas as pd
import pytest

from geoldp.seeds.store import read_alphabet, read_protocol
from support.authoring import Author
from support.smoothing import disc

PENTAGON = "870800000ffffff"
HEXAGONS = disc(2, PENTAGON)
BUSY = HEXAGONS[-1]


@pytest.fixture
def author(tmp_path):
    author = Author(tmp_path)
    (tmp_path / "cells.txt").write_text("\n".join(HEXAGONS))
    author.run("alphabet coarse --cells cells.txt", "protocol first --alphabet coarse --epsilon 2")
    return author


def publish(author, *weeks, protocol_id="first"):
    """Each week maps cell indices to true counts, and gets the support that those lead one to expect."""
    protocol, frames = read_protocol(author.project, protocol_id), []
    for week, counts in enumerate(weeks):
        truth = np.bincount(list(counts), list(counts.values()), protocol.size)
        support = np.round(truth * protocol.p + (truth.sum() - truth) * protocol.q).astype(int)
        frame = pd.DataFrame({"cell_index": range(protocol.size), "support_count": support})
        end = pd.Timestamp("2026-03-09") + pd.Timedelta(weeks=week)
        frames.append(frame.assign(protocol_id=protocol_id, n_reports=int(truth.sum()), period_end=end))
    with duckdb.connect(author.project.published) as connection:
        connection.from_df(pd.concat(frames)).create("ldp__cell_estimates")
        connection.execute(
            "create table ldp__protocols as select ? as protocol_id, ? as fingerprint",
            [protocol_id, protocol.fingerprint],
        )


def refined(author, options, protocol_id="first"):
    author.run(f"refine fine --protocol {protocol_id} {options}")
    return read_alphabet(author.project, "fine").cells


def with_split(cell, resolution):
    at = HEXAGONS.index(cell)
    return (*HEXAGONS[:at], *sorted(h3.cell_to_children(cell, resolution)), *HEXAGONS[at + 1 :], "other")


@pytest.mark.parametrize(("option", "resolution", "children"), [("--finest-resolution 8", 8, 6), ("", 9, 41)])
def test_a_pentagon_splits_in_place_and_empty_cells_and_other_stay(author, option, resolution, children):
    publish(author, {HEXAGONS.index(PENTAGON): 50_000, len(HEXAGONS): 50_000})
    cells = refined(author, f"--reports 1000000000 {option}")
    assert cells == with_split(PENTAGON, resolution)
    assert len(cells) == len(HEXAGONS) + children


@pytest.mark.parametrize(
    ("options", "splits"),
    [
        ("--reports 100000", True),
        ("--reports 3000", True),
        ("--reports 1000", False),
        ("--reports 100000 --epsilon 0.2", False),
    ],
)
def test_a_split_depends_on_the_next_rounds_noise(author, options, splits):
    publish(author, {len(HEXAGONS) - 1: 20_000, len(HEXAGONS): 980_000})
    output = author.run(f"refine fine --protocol first {options}")
    assert (BUSY not in read_alphabet(author.project, "fine").cells) == splits
    assert ("no cell has enough reports" in output) != splits


def test_the_busiest_cell_splits_first_under_a_size_limit(author):
    publish(author, {1: 40_000, len(HEXAGONS) - 1: 60_000})
    assert refined(author, f"--reports 1000000 --max-cells {len(HEXAGONS) + 8}") == with_split(BUSY, 8)


@pytest.mark.parametrize(("option", "keeps_the_first"), [("", False), ("--since 2026-03-09", True)])
def test_periods_are_pooled_from_a_day_on(author, option, keeps_the_first):
    publish(author, {1: 50_000}, {len(HEXAGONS) - 1: 50_000})
    cells = refined(author, f"--reports 100000 {option}")
    assert BUSY not in cells
    assert (HEXAGONS[1] in cells) == keeps_the_first


def test_a_product_is_refined_by_its_map(author):
    author.run("alphabet kind --labels a,b", "protocol both --alphabet coarse --alphabet kind --epsilon 2")
    publish(author, {2 * (len(HEXAGONS) - 1) + 1: 50_000}, protocol_id="both")
    assert refined(author, "--reports 100000 --finest-resolution 8", "both") == with_split(BUSY, 8)


def test_refusals_name_the_cause(author):
    author.run("alphabet kind --labels a,b", "protocol poll --alphabet kind --epsilon 1")
    author.run("protocol idle --alphabet coarse --epsilon 1")
    command = "refine fine --protocol first --reports 1000"
    assert "geoldp build" in author.refused(command)
    publish(author, {1: 50_000})
    for line, cause in {
        "refine coarse --protocol first --reports 1000": "already",
        "refine fine --protocol poll --reports 1000": "no map",
        "refine fine --protocol idle --reports 1000": "no reports",
        "refine fine --protocol absent --reports 1000": "absent",
        "refine fine --protocol first --reports 0": "--reports",
        f"{command} --epsilon nan": "epsilon",
        f"{command} --since 2030-01-01": "2030-01-01",
        f"{command} --finest-resolution 7": "allows no split",
        f"{command} --max-cells 5": "--max-cells",
    }.items():
        assert cause in author.refused(line)
    with duckdb.connect(author.project.published) as connection:
        connection.execute("update ldp__protocols set fingerprint = 'v1-0'")
    assert "changed since" in author.refused(command)
    author.project.published.write_text("not a database")
    assert "could not be read" in author.refused(command)
