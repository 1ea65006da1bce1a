import math

import numpy as np
import pytest

from geoldp.device.mechanisms import make_mechanism
from support.audit import survey


def test_the_worked_example():
    grr = make_mechanism("grr", 2, 100)
    assert (round(grr.p, 6), round(grr.q, 7)) == (0.069453, 0.0093995)
    plans = [("grr", 2), ("grr", 3), ("oue", 2)]
    reports = [
        math.ceil(make_mechanism(name, epsilon, 100).rare_variance / 0.01**2) for name, epsilon in plans
    ]
    assert reports == [25_818, 3_242, 7_241]


@pytest.mark.parametrize(
    ("size", "name", "multiples"),
    [
        (14, "grr", "1.8 1.08 1.00"),
        (14, "oue", "1.2 1.4 2.2"),
        (14, "pgr", "1.14 1.08 1.00"),
        (100, "grr", "9.6 3.9 1.8"),
        (100, "oue", "1.03 1.05 1.12"),
        (100, "pgr", "1.03 1.04 1.08"),
        (1000, "grr", "92 34 13"),
        (1000, "oue", "1.00 1.005 1.01"),
        (1000, "pgr", "1.02 1.01 1.01"),
    ],
)
def test_variance_as_a_multiple_of_the_optimum(size, name, multiples):
    for epsilon, text in enumerate(multiples.split(), 1):
        ours, optimum = (make_mechanism(each, epsilon, size).total_variance for each in (name, "subset"))
        assert f"{ours / optimum:.{len(text.partition('.')[2])}f}" == text


@pytest.mark.parametrize(
    ("size", "epsilon", "fresh", "memoized"),
    [(14, 3, "grr", "grr"), (14, 2, "subset", "grr"), (100, 3, "subset", "oue"), (1000, 2, "pgr", "oue")],
)
def test_auto(size, epsilon, fresh, memoized):
    assert make_mechanism("auto", epsilon, size).name == fresh
    assert make_mechanism("auto", epsilon, size, memoized=True).name == memoized


def test_the_variances_of_l_osue():
    published = {0.3: 0.004411, 0.6: 0.001078, 1: 0.000368, 1.2: 0.000247, 2: 0.000072, 2.4: 0.000044}
    for epsilon, variance in published.items():
        protocol = survey(50, mechanism="oue", epsilon=epsilon, memo_epsilon=4)
        assert round(protocol.mechanism.rare_variance / 10_000, 6) == variance


def test_the_epsilons_of_the_privapprox_coins():
    coins = [(truth, yes) for truth in (0.3, 0.6, 0.9) for yes in (0.3, 0.6, 0.9)]
    epsilons = [round(survey(5, truth_probability=t, yes_probability=r).epsilon, 4) for t, r in coins]
    assert epsilons == [1.3649, 1.2672, 2.0545, 2.9369, 2.8109, 3.7534, 6.0628, 5.9296, 6.9088]
    fair = {"truth_probability": 0.5, "yes_probability": 0.5}
    assert survey(2, single_bit=True, **fair).parameters["epsilon"] == "1.09861228867"
    assert survey(2, **fair).parameters["epsilon"] == "2.19722457734"


@pytest.mark.parametrize(
    ("size", "ticks"), [(2, None), (10, None), (1000, None), (10, 3), (5, 3), (9, 5), (4, 4)]
)
@pytest.mark.parametrize("epsilon", [0.5, 2, 12])
def test_optimized_coins_beat_a_grid(size, ticks, epsilon):
    truth, yes = np.meshgrid(*[np.linspace(0.002, 0.998, 400)] * 2)
    q = (1 - truth) * yes
    p, w = truth + q, ticks or 1
    up, down = np.log(p / q), np.log((1 - q) / (1 - p))
    spent = np.max([on * up + min(w, size - on) * down for on in range(w + 1)], axis=0)
    variances = (p * (1 - p) + (size - 1) * q * (1 - q)) / truth**2
    best = survey(size, mechanism="two_coin", epsilon=epsilon, max_ticks=ticks).mechanism
    assert best.total_variance <= variances[spent <= epsilon].min()
