"""A product's table as one map for each answer to its other parts, and how many each of those holds."""

from dataclasses import dataclass, replace

import numpy as np

from geoldp.smoothing.borrowing import EVENT
from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.geography import Geography

_FIRST_MISFIT, _LEAST_MISFIT = 3e-3, 1e-4
_STEPS = 4
_CHANCE_GAP = 3.0  # in standard errors of the squared gaps between margins and regression
# As fractions of a total: the bias that all slices share, and each one's own.
_SHAPE_BIAS, _REGRESSION_BIAS = 0.15, 0.03


@dataclass(frozen=True)
class Layout:
    """A table's cells are row-major, and `stride` is the product of the sizes of the parts after the map."""

    geography: Geography
    stride: int = 1

    def split(self, table: Floats) -> Floats:
        """A row for each slice, in the geography's order."""
        return np.asarray(table[self._positions(len(table))])

    def join(self, slices: Floats) -> Floats:
        table = np.empty(slices.size)
        table[self._positions(slices.size)] = slices
        return table

    def maps(self, table: Estimates, totals: Floats) -> list[Estimates]:
        slices = zip(self.split(table.counts), totals, strict=True)
        return [replace(table, counts=counts, total=float(total)) for counts, total in slices]

    def margins(self, table: Estimates) -> Floats:
        return nearest_with_total(self.split(table.counts).sum(axis=1), table.total)

    def totals(self, table: Estimates, shapes: Floats, usual: Floats) -> Floats:
        """Better than margins, which add up the noise of every empty cell.

        `shapes` has each slice's rough shares, and `usual` is a guess at the totals' ratios.
        """
        slices, usual = self.split(table.counts), usual / usual.sum() * table.total
        totals, variances = _regress(table, slices, shapes / shapes.sum(axis=-1, keepdims=True), usual)
        # A smoothed shape is too flat, which inflates every total by one factor. Noise shifts them alike.
        blame = variances + _SHAPE_BIAS**2 * table.total * np.maximum(totals, 0) + 1e-100
        totals += (table.total - totals.sum()) * blame / blame.sum()
        margins, noise = slices.sum(axis=1), table.variance(np.maximum(slices, 0)).sum()
        # Margins have no bias, so they count where they are precise, or differ beyond chance.
        bias = (_REGRESSION_BIAS * table.total) ** 2 / len(slices)
        totals += (margins - totals) * bias / (bias + noise)
        totals = _shrink(margins, totals, noise * (1 + _CHANCE_GAP * np.sqrt(2 / len(slices))))
        totals = _shrink(totals, usual, max(len(totals) - 3, 0) * variances.mean())
        return nearest_with_total(totals, table.total)

    def _positions(self, size: int) -> np.ndarray:
        order = np.append(self.geography.order, len(self.geography.order))
        by_slice = np.arange(size).reshape(-1, len(order), self.stride).transpose(0, 2, 1)
        return by_slice.reshape(-1, len(order))[:, order]


def _regress(table: Estimates, slices: Floats, shapes: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """The multiple of its shape that fits each slice, with its events added, and the noise in that.

    A true share differs from the shape's with the variance misfit * share. As that comes to outweigh the
    noise, the cells' weights even out, and the result becomes the margin.
    """
    misfit, is_usual = _FIRST_MISFIT, np.ones(slices.shape, bool)
    for _ in range(_STEPS):
        sizes = np.maximum(totals, table.total / len(slices) / 10)[:, None]
        noise, exposure = table.variance_around(sizes * shapes) + 1, sizes**2 * shapes
        variances = noise + misfit * exposure
        weights = is_usual * shapes / variances
        precisions = np.sum(weights * shapes, axis=1) + 1e-100
        totals = np.sum(weights * slices, axis=1) / precisions
        residuals = slices - totals[:, None] * shapes
        tells = is_usual * exposure / variances**2
        misfit = max(
            np.sum(tells * (residuals**2 - noise)) / np.sum(tells * exposure + 1e-100), _LEAST_MISFIT
        )
        is_usual = residuals < EVENT * np.sqrt(noise + misfit * exposure)
    events = np.sum(residuals * (weights == 0), axis=1)
    return totals + events, np.sum((weights / precisions[:, None]) ** 2 * noise, axis=1)


def _shrink(noisy: Floats, guess: Floats, noise: float) -> Floats:
    """James and Stein's estimate, up to a constant. `noise` is the sum of squared gaps put down to chance."""
    gaps = noisy - guess - np.mean(noisy - guess)
    return np.asarray(guess + gaps * max(1 - noise / max(float(gaps @ gaps), 1e-100), 0))


def nearest_with_total(counts: Floats, total: float) -> Floats:
    """The closest non-negative counts with this sum."""
    largest_first = np.sort(counts)[::-1]
    shift = np.max((np.cumsum(largest_first) - total) / np.arange(1, len(counts) + 1))
    kept = np.maximum(counts - shift, 0)
    return np.asarray(kept / kept.sum() * total)
