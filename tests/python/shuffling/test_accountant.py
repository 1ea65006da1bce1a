"""The bound against exact answers. Nothing here is statistical."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy.stats import binom, multinomial

from geoldp import InvalidInput
from geoldp.shuffling import blanket
from geoldp.shuffling.accountant import Request, composed, least_epsilon, verify
from geoldp.shuffling.blanket import Blanket
from support.shuffling import PUBLIC_KEY, shuffled


def batch_chances(cells, size, local):
    """The distribution of the histogram that a shuffled batch amounts to."""
    q = 1 / (math.exp(local) + size - 1)
    chances = {(0,) * size: 1.0}
    for cell in cells:
        grown = defaultdict(float)
        for counts, chance in chances.items():
            for sent in range(size):
                after = tuple(count + (at == sent) for at, count in enumerate(counts))
                grown[after] += chance * q * (math.exp(local) if sent == cell else 1)
        chances = grown
    return np.array([chances[counts] for counts in sorted(chances)])


def neighbours(size, n, local):
    """Every pair of data sets in which one device moves from cell 0 to cell 1."""
    for others in combinations_with_replacement(range(size), n - 1):
        yield batch_chances((0, *others), size, local), batch_chances((1, *others), size, local)


def hockey_stick(first, second, epsilon):
    return np.maximum(first - math.exp(epsilon) * second, 0).sum()


@pytest.mark.parametrize(("size", "n"), [(2, 2), (2, 12), (3, 8), (4, 5)])
@pytest.mark.parametrize("local", [0.3, 1.5, 4])
def test_no_small_data_set_leaks_more_than_the_bound(size, n, local):
    bound, pairs = Blanket(size, n, local), list(neighbours(size, n, local))
    for epsilon in local * np.array([0, 0.1, 0.5, 0.9, 0.999]):
        exact = max(hockey_stick(*pair, epsilon) for pair in pairs)
        assert 0 < exact <= bound.delta(epsilon)


def test_no_small_data_set_leaks_more_than_the_total_of_three_batches():
    (total,) = composed(Blanket(3, 7, 1), 0.01, [3])
    assert total < 3
    for pair in neighbours(3, 7, 1):
        assert hockey_stick(*(np.einsum("i,j,k", one, one, one) for one in pair), total) <= 0.01


@pytest.mark.parametrize("bins", [3, 600])
def test_the_sum_is_the_formula_and_coarser_bins_only_raise_it(monkeypatch, bins):
    monkeypatch.setattr(blanket, "_MAX_BINS_OF_S", bins)
    monkeypatch.setattr(blanket, "_MAX_PAIRS_OF_BINS", bins * bins)
    size, n, odds = 5, 30, math.exp(2)
    q = 1 / (odds + size - 1)
    counts = np.array([(*three, n - sum(three)) for three in np.ndindex(31, 31, 31) if sum(three) <= n])
    chances = multinomial.pmf(counts, n, [q, q, (size - 2) * q, 1 - size * q])
    for t in (1, 1.5, 5):
        formula = chances @ np.maximum(counts @ [odds - t, 1 - t * odds, 1 - t, 0], 0) / n
        bound = Blanket(size, n, 2).delta(math.log(t))
        assert formula < bound
        assert (bound == pytest.approx(formula, rel=1e-6)) == (bins == 600)


@pytest.mark.parametrize(("size", "n", "local"), [(1000, 100_000, 8.87), (1000, 10_000_000, 12)])
def test_a_real_pair_of_data_sets_at_full_size_comes_close_to_the_bound(size, n, local):
    """All the others are in a third cell, and we look only at the counts of the two cells of the move."""
    epsilon = Request(n, 1e-6, "day").promise(size, local).epsilon
    q = 1 / (math.exp(local) + size - 1)
    p = q * math.exp(local)
    first, second = np.ogrid[:200, :200]

    def others(a, b):
        return binom.pmf(a, n - 1, q) * binom.pmf(b, n - 1 - a.clip(0), q / (1 - q))

    chances = (
        p * others(first - 1, second) + q * others(first, second - 1) + (1 - p - q) * others(first, second)
    )
    assert (
        hockey_stick(chances, chances.T, epsilon) <= 1e-6 < hockey_stick(chances, chances.T, 0.99 * epsilon)
    )


@pytest.mark.parametrize(
    ("size", "n", "local", "expected"),
    [
        (1000, 100_000, 8, 0.9309),
        (1000, 100_000, 6, 0.1807),
        (72, 10_000, 6, 1.2462),
        (2, 5000, 3, 0.3293),
    ],
)
def test_values_of_the_unbinned_sum(size, n, local, expected):
    assert expected <= Request(n, 1e-6, "day").promise(size, local).epsilon <= expected + 0.0004


def test_known_figures_for_other_crowds_and_for_several_batches():
    assert least_epsilon(Blanket(1000, 100_000, 8.87), 1e-6) == pytest.approx(2, abs=0.005)
    assert least_epsilon(Blanket(1000, 10_000, 6.61), 1e-6) == pytest.approx(1, abs=0.005)
    epsilons = [least_epsilon(Blanket(1000, n, 8.09), 1e-6) for n in (100_000, 50_000, 10_000, 1000)]
    assert epsilons == pytest.approx([1.00, 1.54, 2.73, 4.27], abs=0.01)
    assert composed(Blanket(1000, 100_000, 8.09), 1e-6, [7, 30, 365]) == pytest.approx(
        [2.75, 6.21, 28.9], rel=0.002
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_local_epsilon_is_the_largest_that_is_safe(seed):
    random = np.random.default_rng(seed)
    size, n = (int(10 ** random.uniform(*span)) for span in ((0.5, 5), (0.5, 7)))
    epsilon, delta = random.uniform(0.5, 4), 10 ** random.uniform(-12, -2)
    local = Request(n, delta, "day", epsilon).promise(size, None).local_epsilon
    assert Blanket(size, n, local).delta(epsilon) <= delta < Blanket(size, n, local + 0.0002).delta(epsilon)


def test_a_crowd_too_small_to_help_promises_the_local_figures():
    promise = Request(2, 1e-6, "week").promise(3, 20)
    assert (promise.epsilon, *promise.totals) == (20, 40, 120, 1080)


def test_stored_figures_that_were_never_true_are_refused():
    crowd = Request(300, 1e-6, "week").promise(6, 4).with_key(PUBLIC_KEY)
    verify(shuffled(epsilon=4, crowd=crowd))
    for false in ({"size": 100}, {"epsilon": 0.9 * crowd.epsilon}, {"worst_year": crowd.worst_month}):
        with pytest.raises(InvalidInput, match="the accountant finds"):
            verify(shuffled(epsilon=4, crowd=replace(crowd, **false)))
