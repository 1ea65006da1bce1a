"""Seeded. Each run flags a correct sampler for a repeat with chance at most one in a million."""

import math

import numpy as np
import pandas as pd
import pytest

from geoldp.conformance.repeats import FALSE_ALARM_RATE, repeat_faults, telling_length
from geoldp.conformance.sample import IndexLists
from geoldp.device.mechanisms import MECHANISMS
from geoldp.device.randomness import RandomSource
from geoldp.project.seeds.store import read_protocol
from support.audit import all_answers, distribution, survey

QUESTIONS = [
    *((4, {"mechanism": name}) for name in MECHANISMS),
    (2, {"single_bit": True}),
    (4, {"max_ticks": 2}),
]


def launch(protocol, seed, n=3000):
    return protocol.randomize(np.arange(n) % protocol.size, RandomSource.seeded(seed))


@pytest.mark.parametrize(("size", "options"), QUESTIONS)
@pytest.mark.parametrize("epsilon", [0.1, 4])
def test_launches_fail_exactly_when_two_share_a_seed(size, options, epsilon):
    protocol = survey(size, epsilon=epsilon, **options)

    def faults(*seeds):
        reports = np.concatenate([launch(protocol, seed) for seed in seeds])
        return repeat_faults(IndexLists.of(reports), protocol.mechanism)

    assert faults(1, 2, 3) == []
    assert "repeat those from row 1," in faults(1, 2, 1)[0]


@pytest.mark.parametrize(("size", "options"), QUESTIONS)
def test_chance_repeats_a_telling_run_no_more_often_than_stated(size, options):
    protocol = survey(size, epsilon=0.7, **options)
    likeliest = max(max(distribution(protocol.randomize, each).values()) for each in all_answers(protocol))
    assert math.comb(1000, 2) * likeliest ** telling_length(protocol.mechanism, 1000) <= FALSE_ALARM_RATE


def test_the_command_catches_a_constant_seed_and_says_when_it_cannot(author):
    author.run(
        "alphabet cells --labels a,b,c,d", "protocol test --alphabet cells --epsilon 2 --mechanism grr"
    )
    protocol = read_protocol(author.project, "test")
    for name, seed in {"a": 1, "b": 2, "same": 1}.items():
        frame = pd.DataFrame({"true_index": np.arange(3000) % 4, "value": launch(protocol, seed)})
        frame.to_csv(author.root / f"{name}.csv", index=False)
    frame[1:].to_csv(author.root / "shifted.csv", index=False)
    assert "Not tested" in author.run("check-client a.csv --protocol test")
    assert "Not tested" in author.run("check-client b.csv shifted.csv --protocol test")
    assert "Not tested" not in author.run("check-client a.csv b.csv --protocol test")
    assert "row 3,001 repeat those from row 1," in author.refused(
        "check-client a.csv same.csv --protocol test"
    )
