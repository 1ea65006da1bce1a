import h3
import numpy as np
import pytest
from scipy.stats import poisson

from geoldp.smoothing import blocks
from geoldp.smoothing.estimates import Estimates
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.grid import Grid
from support.smoothing import CENTRE, collect, disc


def neighbours(hexagons, cell):
    geography = Geography.of([*hexagons, "other"])
    ordered = [hexagons[i] for i in geography.order]
    return {ordered[i] for i in np.flatnonzero(geography.precision.whole.toarray()[ordered.index(cell)] < 0)}


@pytest.mark.parametrize("largest_block", [400, 32])
def test_the_block_solver_agrees_with_a_dense_one(largest_block, monkeypatch):
    monkeypatch.setattr(blocks, "_LARGEST_BLOCK", largest_block)
    matrix = Geography.of([*disc(18), "other"]).precision
    rng = np.random.default_rng(0)
    added, columns = rng.exponential(size=1027), rng.normal(size=(1027, 2))
    inverse = np.linalg.inv(matrix.whole.toarray() + np.diag(added))
    solution, variances = matrix.solve(added, columns)
    assert np.allclose(solution, inverse @ columns)
    assert np.allclose(variances, inverse.diagonal())


def test_a_pentagon_has_five_neighbours():
    assert len(neighbours(disc(2, "870800000ffffff"), "870800000ffffff")) == 5


def test_a_coarse_cell_neighbours_the_fine_cells_on_its_border():
    fine = [child for cell in h3.grid_ring(CENTRE, 1) for child in h3.cell_to_children(cell)]
    inside = set(h3.cell_to_children(CENTRE))
    touching = {cell for cell in fine if inside & set(h3.grid_ring(cell, 1))}
    assert neighbours([CENTRE, *fine], CENTRE) == touching


def test_the_likelihood_is_poisson_without_noise():
    rates = np.array([[0.1, 1.0, 3.0, 20.0]])
    found = Estimates(np.array([3.0]), 100, 0, 0).log_likelihood(rates)
    assert np.allclose(found, poisson.logpmf(3, rates) - poisson.logpmf(3, 3))


def test_the_moments_are_each_others_derivatives():
    _, estimates = collect(np.geomspace(1, 1000, 40), 50_000, 0)
    grid, means, variances = Grid.of(estimates, np.full(40, 1250.0)), np.linspace(-4, 2, 40), np.full(40, 2.0)
    here, moved = (grid.moments(means + shift, variances, 1e-3) for shift in (0, 1e-6))
    tilted = grid.moments(means, variances, 1e-3 + 1e-9)
    assert np.allclose((here.score - moved.score) / 1e-6, here.information, atol=1e-4)
    assert np.allclose((moved.rate - here.rate) / 1e-6, here.rate_slope, rtol=1e-3)
    assert np.allclose((here.rate - tilted.rate) / 1e-9, here.rate_variance, rtol=1e-3)
