"""Turns each cell's posterior into one count, so that the counts sum to the total."""

import numpy as np

from geoldp.smoothing.estimates import Floats

# Absolute error alone asks for a quantile, which empties doubtful cells. Squared error alone asks for the
# mean, which leaves a haze over all of them. The loss is |error| + this * error^2 / standard error.
_SQUARED_ERROR_WEIGHT = 0.1
_BISECTIONS = 24


def read_out(masses: Floats, tops: Floats, total: float, standard_error: float, floors: Floats) -> Floats:
    """The counts with the least expected loss. Each mass lies evenly below its top, and the first at it.

    At the optimum the loss has the same slope in every cell, which bisection finds, unless a floor holds it.
    """
    counts = np.hstack([tops[:, :1], tops])
    means = np.sum(masses * (counts[:, 1:] + counts[:, :-1]), axis=1, keepdims=True) / 2
    slopes = _SQUARED_ERROR_WEIGHT * (counts - means) / standard_error
    slopes[:, 1:] += np.cumsum(masses, axis=1)
    width = counts.shape[1]
    row_starts = np.arange(len(counts)) * width
    flat_counts, flat_slopes = counts.ravel(), slopes.ravel()

    def counts_at(slope: float) -> Floats:
        above = row_starts + np.clip(np.count_nonzero(slopes < slope, axis=1), 1, width - 1)
        start, rise = flat_slopes[above - 1], flat_slopes[above] - flat_slopes[above - 1]
        fraction = np.clip((slope - start) / np.maximum(rise, 1e-100), 0, 1)
        found = (1 - fraction) * flat_counts[above - 1] + fraction * flat_counts[above]
        return np.asarray(np.maximum(found, floors))

    low, high = slopes.min(), slopes.max()
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (low, middle) if counts_at(middle).sum() > total else (middle, high)
    return counts_at(high)
