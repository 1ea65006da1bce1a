"""Smooths a protocol's whole table of cells: one map, or one for each answer to its other parts."""

from dataclasses import replace

import numpy as np

from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.smooth import smooth


def smooth_slices(geography: Geography, estimates: Estimates, stride: int) -> Floats:
    """Cells are row-major, and `stride` is the product of the sizes of the parts after the map."""
    map_size = len(geography.order) + 1
    slices = estimates.counts.reshape(-1, map_size, stride).transpose(0, 2, 1).reshape(-1, map_size)
    totals = nearest_with_total(slices.sum(axis=1), estimates.total)
    maps = [
        smooth(geography, replace(estimates, counts=counts, total=float(total)))
        for counts, total in zip(slices, totals, strict=True)
    ]
    return np.array(maps).reshape(-1, stride, map_size).transpose(0, 2, 1).ravel()


def nearest_with_total(counts: Floats, total: float) -> Floats:
    """The closest non-negative counts with this sum."""
    largest_first = np.sort(counts)[::-1]
    shift = np.max((np.cumsum(largest_first) - total) / np.arange(1, len(counts) + 1))
    kept = np.maximum(counts - shift, 0)
    return np.asarray(kept / kept.sum() * total)
