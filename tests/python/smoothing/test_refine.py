import duckdb
import h3
import numpy as np
import pandas as pd
import pytest

from geoldp.device.mechanisms.memo import Memo
from geoldp.device.randomness import RandomSource
from geoldp.project.seeds.store import read_alphabet, read_protocol
from geoldp.smoothing.refine import read_pooled_estimates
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
    protocol = read_protocol(author.project, protocol_id)
    truths = [np.bincount(list(counts), list(counts.values()), protocol.size) for counts in weeks]
    supports = [np.round(truth * protocol.p + (truth.sum() - truth) * protocol.q) for truth in truths]
    publish_support(author, protocol, supports, [truth.sum() for truth in truths])


def publish_support(author, protocol, supports, totals):
    frames = []
    for week, (support, total) in enumerate(zip(supports, totals, strict=True)):
        frame = pd.DataFrame({"cell_index": range(protocol.size), "support_count": support.astype(int)})
        end = pd.Timestamp("2026-03-09") + pd.Timedelta(weeks=week)
        frames.append(frame.assign(protocol_id=protocol.id, n_reports=int(total), period_end=end))
    with duckdb.connect(author.project.published) as connection:
        connection.from_df(pd.concat(frames)).create("ldp__cell_estimates")
        connection.execute("""
            create table ldp__daily_tallies as
            select distinct protocol_id, period_end, period_end::date - 7 as report_date, n_reports
            from ldp__cell_estimates
        """)
        connection.execute(
            "create table ldp__protocols as select ? as protocol_id, ? as fingerprint",
            [protocol.id, protocol.fingerprint],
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


def publish_fixed_homes(author, homes, seed):
    """26 weeks in which each device sends its one stored answer."""
    protocol, source = read_protocol(author.project, "memo"), RandomSource.seeded(seed)
    memo = Memo(protocol.mechanism, protocol.memo_epsilon)
    stored = memo.first_stage.randomize(homes, source)
    supports = [memo.replay(stored, source).sum(axis=0) for _ in range(26)]
    author.project.published.unlink(missing_ok=True)
    publish_support(author, protocol, supports, [len(homes)] * 26)
    return protocol


def test_memoized_weeks_are_not_pooled_as_fresh(author):
    """Pooled as fresh, the empty cells' z-scores have a spread of 1.9, and 7 more of them split.

    A right variance misses these limits with about one seed in 200.
    """
    (author.root / "wide.txt").write_text("\n".join(disc(10)))
    author.run(
        "alphabet wide --cells wide.txt",
        "protocol memo --alphabet wide --mechanism oue --epsilon 2 --memo-epsilon 4",
    )
    homes = np.repeat([30, 100, 170, 240, 310], 200)
    protocol = publish_fixed_homes(author, homes, seed=0)
    pooled = read_pooled_estimates(author.project, protocol, None)
    assert np.delete(pooled.counts, homes).std() / np.sqrt(pooled.variance_constant) == pytest.approx(1, 0.13)
    split = set(protocol.alphabets[0].cells) - set(refined(author, "--reports 100000", "memo"))
    occupied = {protocol.alphabets[0].cells[home] for home in homes}
    assert occupied <= split
    assert len(split - occupied) <= 4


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
    assert "cannot be read" in author.refused(command)
