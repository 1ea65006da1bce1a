"""Made-up cities, and the estimates that noisy reports of them give."""

import h3
import numpy as np

from geoldp.device.mechanisms import make_mechanism
from geoldp.smoothing.estimates import Estimates

CENTRE = h3.latlng_to_cell(48.1, 11.6, 8)


def disc(rings, centre=CENTRE):
    return sorted(h3.grid_disk(centre, rings))


def city(hexagons, seed):
    """Shares with `other` last: four districts anywhere on the map, with log-normal venues."""
    rng = np.random.default_rng(seed)
    points = np.array([h3.cell_to_latlng(cell) for cell in hexagons])
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    distances = np.linalg.norm(points[:, None] - points[rng.choice(len(points), 4)], axis=2)
    density = np.exp(-distances / rng.uniform(0.1, 0.3, 4)).sum(axis=1) * rng.lognormal(0, 0.7, len(points))
    return np.append(0.95 * density / density.sum(), 0.05)


def collect(shares, n, seed, epsilon=2, mechanism="oue"):
    """The true counts and their estimates."""
    rng = np.random.default_rng(seed)
    truth = rng.multinomial(n, np.asarray(shares) / np.sum(shares))
    randomizer = make_mechanism(mechanism, epsilon, len(truth))
    p, q = randomizer.p, randomizer.q
    support = rng.binomial(truth, p) + rng.binomial(n - truth, q)
    return truth, Estimates.of_fresh_reports(support, n, p, q)


def total_variation(counts, truth):
    return np.abs(counts - truth).sum() / 2 / truth.sum()
