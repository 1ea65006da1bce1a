"""Seeded, so nothing fails by chance. Without the field, or without the even map, the accuracy tests fail."""

from dataclasses import replace

import h3
import numpy as np
import pytest

from geoldp.smoothing.geography import Geography
from geoldp.smoothing.slices import nearest_with_total
from geoldp.smoothing.smooth import smooth
from support.smoothing import CENTRE, city, collect, disc, total_variation

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

HEXAGONS = disc(10)
GEOGRAPHY = Geography.of([*HEXAGONS, "other"])
PARENT = h3.cell_to_parent(CENTRE, 7)
SHAPES = {
    "one cell": [CENTRE],
    "two cells": [CENTRE, h3.grid_ring(CENTRE, 1)[0]],
    "pentagon": disc(3, "870800000ffffff"),
    "ring": h3.grid_ring(CENTRE, 8),
    "lone cells": disc(12)[::17],
    "islands, one on the antimeridian": disc(2) + disc(3, h3.latlng_to_cell(-17, 180, 8)),
    "mixed": [*h3.grid_ring(PARENT, 1), *h3.cell_to_children(PARENT, 9)],
    "a continent and doorsteps": [h3.latlng_to_cell(-40, -60, 0), *disc(2, h3.latlng_to_cell(48, 11, 15))],
}


def geography_of(hexagons):
    return Geography.of([*hexagons, "other"])


def error_ratio(shares, n, seeds=4):
    """The smoothed map's total variation over that of the nearest consistent map."""
    errors = []
    for seed in range(seeds):
        truth, estimates = collect(shares(seed), n, seed)
        maps = smooth(GEOGRAPHY, estimates), nearest_with_total(estimates.counts, n)
        errors.append([total_variation(counts, truth) for counts in maps])
    return np.divide(*np.mean(errors, axis=0))


@pytest.mark.parametrize("shape", SHAPES)
def test_any_map_is_non_negative_and_sums_to_the_total(shape):
    geography, rng = geography_of(SHAPES[shape]), np.random.default_rng(0)
    for seed in range(15):
        n, epsilon = rng.choice([1, 2, 40, 5000, 10**9]), rng.choice([0.001, 1, 8, 20])
        shares = rng.dirichlet(np.full(len(SHAPES[shape]) + 1, rng.choice([0.01, 1, 100])))
        counts = smooth(geography, collect(shares, n, seed, epsilon, rng.choice(["grr", "oue"]))[1])
        assert counts.min() >= 0
        assert counts.sum() == pytest.approx(n, rel=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1, 60, 10**6])
def test_reports_without_noise_are_left_as_they_are(shape, n):
    shares = np.random.default_rng(0).lognormal(0, 2, len(SHAPES[shape]) + 1)
    truth, estimates = collect(shares, n, 0, epsilon=20, mechanism="grr")
    assert total_variation(smooth(geography_of(SHAPES[shape]), estimates), truth) < 0.01


def test_the_order_of_the_alphabet_changes_nothing():
    _, estimates = collect(city(HEXAGONS, 0), 30_000, 0)
    order = np.append(np.random.default_rng(0).permutation(len(HEXAGONS)), len(HEXAGONS))
    shuffled = geography_of([HEXAGONS[i] for i in order[:-1]])
    counts = smooth(shuffled, replace(estimates, counts=estimates.counts[order]))
    assert np.array_equal(counts, smooth(GEOGRAPHY, estimates)[order])


def test_geography_helps_where_there_is_some_and_does_no_harm_where_there_is_none():
    assert error_ratio(lambda seed: city(HEXAGONS, seed), 30_000) < 0.75
    shuffled = error_ratio(lambda seed: np.random.default_rng(0).permutation(city(HEXAGONS, seed)), 30_000)
    assert 0.75 < shuffled < 1.05


@pytest.mark.parametrize("n", [1000, 100_000, 10**7])
def test_noise_on_an_even_map_is_not_taken_for_shape(n):
    """True counts scatter by chance, so a cell rightly keeps 0.4% of its residual: 0.015 in all at most."""
    for seed in range(4):
        counts = smooth(GEOGRAPHY, collect(np.ones(332), n, seed)[1])
        assert total_variation(counts, np.full(332, n / 332)) < 0.03


def test_slight_unevenness_is_kept_when_the_reports_show_it():
    assert error_ratio(lambda seed: np.random.default_rng(seed).lognormal(0, 0.03, 332), 10**9) < 1.05


@pytest.mark.parametrize("place", [17, 331])
def test_a_single_spike_is_not_spread(place):
    truth, estimates = collect(np.arange(332) == place, 100_000, 0)
    assert total_variation(smooth(GEOGRAPHY, estimates), truth) < 0.01


def test_an_even_density_gives_counts_in_proportion_to_area():
    areas = np.array([h3.cell_area(cell) for cell in SHAPES["mixed"]])
    truth, estimates = collect(np.append(areas, 0), 20_000, 0)
    assert total_variation(smooth(geography_of(SHAPES["mixed"]), estimates), truth) < 0.04


def test_each_slice_of_a_product_keeps_its_own_map():
    maps = np.array([[city(HEXAGONS, 3 * before + after) for after in range(3)] for before in range(2)])
    maps[1, 2] = 0
    truth, estimates = collect(maps.transpose(0, 2, 1).ravel(), 1_000_000, 0)
    counts = smooth(GEOGRAPHY, estimates, stride=3)
    assert counts.min() >= 0
    assert counts.sum() == pytest.approx(1_000_000)
    consistent = nearest_with_total(estimates.counts, estimates.total)
    assert total_variation(counts, truth) < 0.8 * total_variation(consistent, truth)
