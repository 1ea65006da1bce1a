"""From a period's estimates to its smoothed table of cells: one map, or one for each slice of a product.

Counts are non-negative, sum to the total, and come in the alphabet's order. Equal inputs give equal counts.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from geoldp.smoothing.blocks import THREADS
from geoldp.smoothing.borrowing import Outlook, borrow, borrowed_counts
from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.fit import Fit
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.pooling import Pool
from geoldp.smoothing.slices import Layout

_DECAY = 0.93  # a period's relevance, over that of the one after it
_POOL_STEPS = 6  # a pool only makes a prior, and more steps do not improve that
_LEAST_SLICE = 0.01  # of the average one. In a pool even an empty slice needs a total, to have shares.


def smooth(geography: Geography, estimates: Estimates, stride: int = 1) -> Floats:
    """Each map from its own estimates alone. `stride` is that of `Layout`."""
    if estimates.total <= 0:
        return np.zeros(len(estimates.counts))
    layout = Layout(geography, stride)
    with THREADS.limit(limits=1):
        return _counts(layout, layout.maps(estimates, layout.margins(estimates)), None)


def smooth_with_history(
    geography: Geography, estimates: Estimates, earlier: Mapping[int, Estimates], stride: int = 1
) -> Floats:
    """Each map also borrows from the other slices, and from `earlier`, whose keys are ages in periods."""
    earlier = {age: earlier[age] for age in sorted(earlier) if earlier[age].total > 0}
    is_product = len(estimates.counts) > len(geography.order) + 1
    if estimates.total <= 0 or not (earlier or is_product):
        return smooth(geography, estimates, stride)
    layout = Layout(geography, stride)
    with THREADS.limit(limits=1):
        if is_product:
            totals, outlooks = _product_outlooks(layout, estimates, earlier)
        else:
            totals = np.array([estimates.total])
            [(past, scatter)] = _past_fits(layout, _pool(earlier), np.ones(1))
            outlooks = [Outlook.of(past, scatter)]
        return _counts(layout, layout.maps(estimates, totals), outlooks)


def _counts(layout: Layout, maps: Sequence[Estimates], outlooks: Sequence[Outlook] | None) -> Floats:
    counts = np.zeros((len(maps), len(maps[0].counts)))
    for i, one in enumerate(maps):
        if one.total > 0:
            fit = Fit.of(layout.geography, one)
            counts[i] = borrowed_counts(fit, outlooks[i]) if outlooks else fit.counts()
    return layout.join(counts)


def _pool(periods: Mapping[int, Estimates]) -> Pool:
    return Pool.of(list(periods.values()), [_DECAY**age for age in periods])


def _past_fits(layout: Layout, past: Pool, ratios: Floats) -> list[tuple[Fit, Floats]]:
    """Each slice's pooled periods, and their scatter in shares of that slice."""
    parts = _parts(ratios)
    maps = layout.maps(past.estimates, parts * past.estimates.total)
    fits = [Fit.of(layout.geography, one, _POOL_STEPS) for one in maps]
    return list(zip(fits, layout.split(past.scatter) / parts[:, None] ** 2, strict=True))


def _product_outlooks(
    layout: Layout, estimates: Estimates, earlier: Mapping[int, Estimates]
) -> tuple[Floats, list[Outlook]]:
    """Each slice's total and outlook. The other slices inform its past, and its past informs its present."""
    table = _pool({0: estimates, **earlier}).estimates
    slices = layout.split(table.counts)
    margins = _parts(layout.margins(table))
    # Margins are noisy, so the slices weigh half by those and half alike.
    whole = Pool.of(layout.maps(table, table.total * (margins + margins.mean()) / 2))
    common = Fit.of(layout.geography, whole.estimates, _POOL_STEPS)
    shape = Outlook.of(common, whole.scatter).shares
    totals = layout.totals(table, shape, np.ones(len(slices)))

    maps = layout.maps(table, table.total * _parts(totals))
    outlooks = []
    for i in range(len(maps)):
        others = Pool.of(maps[:i] + maps[i + 1 :])
        # The field predicts a cell without any slice's estimate of it, so one field serves them all.
        fit = Fit.of(layout.geography, others.estimates, prediction=common.prediction)
        outlooks.append(Outlook.of(fit, others.scatter))
    if not earlier:
        return totals * estimates.total / table.total, outlooks

    past = _pool(earlier)
    totals = layout.totals(past.estimates, shape, totals)
    fits = zip(_past_fits(layout, past, totals), outlooks, strict=True)
    outlooks = [Outlook.of(borrow(fit, others), scatter) for (fit, scatter), others in fits]
    return layout.totals(estimates, np.array([one.shares for one in outlooks]), totals), outlooks


def _parts(totals: Floats) -> Floats:
    parts = np.maximum(totals, _LEAST_SLICE * totals.mean())
    return np.asarray(parts / parts.sum())
