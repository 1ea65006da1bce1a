"""Borrowing from earlier periods and other slices. Seeded, so nothing fails by chance."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtri

from geoldp.smoothing.estimates import Estimates
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.pooling import Pool
from geoldp.smoothing.slices import nearest_with_total
from geoldp.smoothing.smooth import smooth, smooth_with_history
from support.smoothing import city, collect, disc, total_variation

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

HEXAGONS = disc(7)
GEOGRAPHY = Geography.of([*HEXAGONS, "other"])
DISTRICTS = Geography.of_districts([*(f"district {number}" for number in range(len(HEXAGONS))), "other"])
CITY, EVEN = city(HEXAGONS, 0), np.ones(len(HEXAGONS) + 1)
QUIET = np.argsort(CITY)[: len(CITY) // 2]
N = 20_000


def history(truths, seed, n=N, **design):
    """The truths are newest first."""
    return {age: collect(shares, n, [seed, age], **design)[1] for age, shares in enumerate(truths, start=1)}


def error_ratio(now, before, geography=GEOGRAPHY, n=N, stride=1, **design):
    """Total variation with history over that without."""
    errors = []
    for seed in range(3):
        truth, estimates = collect(now, n, seed + 100, **design)
        borrowed = smooth_with_history(geography, estimates, history(before, seed, **design), stride)
        errors.append([total_variation(m, truth) for m in (borrowed, smooth(geography, estimates, stride))])
    return np.divide(*np.mean(errors, axis=0))


def raised(cells, by):
    shares = CITY * (1 - by * np.size(cells))
    shares[cells] += by
    return shares


@pytest.mark.parametrize("geography", [GEOGRAPHY, DISTRICTS], ids=["hexagons", "districts"])
def test_a_steady_city_gets_sharper_the_longer_it_runs(geography):
    assert error_ratio(CITY, [CITY] * 14, geography) < 0.7 < error_ratio(CITY, [CITY], geography) < 0.97


def test_districts_alone_are_no_worse_than_the_nearest_consistent_map():
    truth, estimates = collect(CITY, N, 0)
    consistent = nearest_with_total(estimates.counts, N)
    assert total_variation(smooth(DISTRICTS, estimates), truth) < total_variation(consistent, truth)


def test_a_period_that_has_just_begun_takes_the_usual_shape():
    assert error_ratio(CITY, [CITY] * 6, n=200) < 0.5


def test_reports_with_little_noise_as_shuffled_ones_have_lose_nothing():
    drifted = CITY * np.random.default_rng(0).lognormal(0, 0.5, len(CITY))
    assert error_ratio(drifted, [CITY] * 6, mechanism="grr", epsilon=7) < 1.03


@pytest.mark.parametrize(("now", "before"), [(city(HEXAGONS, 1), CITY), (EVEN, CITY), (CITY, EVEN)])
def test_a_history_that_no_longer_holds_does_little_harm(now, before):
    assert error_ratio(now, [before] * 14) < 1.1


@pytest.mark.parametrize("n_earlier", [0, 1, 13])
def test_an_event_shows_in_its_period_and_not_in_the_next(n_earlier):
    cell, event = QUIET[40], raised(QUIET[40], 0.05)
    for seed in range(2):
        estimates = collect(event, N, seed)[1]
        counts = smooth_with_history(GEOGRAPHY, estimates, history([CITY] * n_earlier, seed))
        assert counts[cell] > 0.98 * smooth(GEOGRAPHY, estimates)[cell]
        truth, estimates = collect(CITY, N, seed)
        counts = smooth_with_history(GEOGRAPHY, estimates, history([event] + [CITY] * n_earlier, seed))
        assert counts[cell] - truth[cell] < 0.05 * 0.05 * N


def test_spikes_of_three_standard_errors_show_no_less_than_without_history():
    """The spiked cells' noise runs through its quantiles, since a few random draws would decide it."""
    shown, noise = [], ndtri((np.arange(24) + 0.5) / 24).reshape(3, 8).T
    for seed, scores in enumerate(noise):
        cells = np.random.default_rng(seed).choice(QUIET, 3, replace=False)
        truth, estimates = collect(raised(cells, 3 * np.sqrt(0.724 / N)), N, seed)
        estimates.counts[cells] = truth[cells] + scores * np.sqrt(estimates.variance(truth[cells]))
        borrowed = smooth_with_history(GEOGRAPHY, estimates, history([CITY] * 14, seed))
        shown.append([borrowed[cells].sum(), smooth(GEOGRAPHY, estimates)[cells].sum()])
    assert np.divide(*np.sum(shown, axis=0)) >= 1


def test_slices_borrow_from_each_other_and_from_their_own_past():
    varied = CITY[:, None] * np.random.default_rng(0).lognormal(0, 0.3, (len(CITY), 3)) * [1, 2, 3]
    alone, with_past = (error_ratio(varied.ravel(), [varied.ravel()] * k, stride=3) for k in (0, 8))
    assert with_past < alone - 0.1 < 0.75


def test_unlike_and_empty_slices_are_not_harmed():
    assert error_ratio(np.concatenate([CITY, city(HEXAGONS, 1), 0 * CITY]), [], n=200_000) < 1.05


def test_an_event_in_a_small_slice_is_neither_hidden_nor_lent_to_the_others():
    usual = np.concatenate([0.02 * CITY, 0.98 * CITY])
    event = usual + 0.1 * (np.arange(len(usual)) == QUIET[0])
    truth, estimates = collect(event, 5 * N, 0)
    for before in ([], [usual] * 4):
        counts = smooth_with_history(GEOGRAPHY, estimates, history(before, 0))
        assert counts[QUIET[0]] == pytest.approx(truth[QUIET[0]], rel=0.1)
        assert counts[len(CITY) + QUIET[0]] < 0.02 * truth[QUIET[0]]


def test_the_order_of_the_alphabet_and_of_the_periods_changes_nothing():
    order = np.append(np.random.default_rng(0).permutation(len(HEXAGONS)), len(HEXAGONS))
    periods = history([CITY] * 4, 0)
    moved = {age: replace(one, counts=one.counts[order]) for age, one in reversed(periods.items())}
    geography = Geography.of([*(HEXAGONS[i] for i in order[:-1]), "other"])
    counts = smooth_with_history(GEOGRAPHY, periods.pop(1), periods)
    assert np.allclose(smooth_with_history(geography, moved.pop(1), moved), counts[order], rtol=0, atol=1e-6)


def test_a_pool_of_unequal_periods_has_the_variance_that_it_states():
    """Over 10,000 cells a right variance is more than 5% out about once in 2,000 seeds."""
    shares = np.full(10_000, 1e-4)
    periods = [collect(shares, n, seed, epsilon=7)[1] for seed, n in enumerate([10**4, 10**5, 10**6])]
    pool = Pool.of(periods, [1, 0.5, 0.1])
    rates = shares * pool.estimates.total
    assert np.mean((pool.estimates.counts - rates) ** 2 / pool.estimates.variance_around(rates)) == (
        pytest.approx(1, abs=0.05)
    )
    assert np.mean(pool.scatter > 0) < 0.02


def test_a_stray_report_that_stands_for_a_whole_population_weighs_next_to_nothing():
    usual, stray = collect(CITY, N, 0)[1], collect(CITY, 1, 0)[1]
    scaled = Estimates(N * stray.counts, N, N**2 * stray.variance_constant, N * (stray.variance_linear + 1))
    pooled = Pool.of([usual, scaled]).estimates
    assert np.allclose(pooled.counts / pooled.total, usual.counts / N, atol=1e-3)


@pytest.mark.parametrize("seed", range(25))
def test_any_history_gives_counts_that_are_non_negative_and_sum_to_the_total(seed):
    rng = np.random.default_rng(seed)
    cells, slices = [*disc(rng.integers(3)), "other"], rng.choice([1, 2, 4])
    geography = Geography.of(cells) if rng.random() < 0.7 else Geography.of_districts(cells)
    design = {"epsilon": rng.choice([0.001, 1, 8, 20]), "mechanism": rng.choice(["grr", "oue"])}

    def period(age):
        shares = rng.dirichlet(np.full(len(cells) * slices, rng.choice([0.01, 1, 100])))
        return collect(shares, rng.choice([1, 2, 40, 5000, 10**9]), [seed, age], **design)[1]

    estimates = period(0)
    earlier = {age: period(age) for age in rng.choice(14, rng.integers(4), replace=False) + 1}
    counts = smooth_with_history(geography, estimates, earlier, stride=rng.choice([1, slices]))
    assert counts.min() >= 0
    assert counts.sum() == pytest.approx(estimates.total, rel=1e-9)
