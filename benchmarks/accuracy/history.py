"""What earlier periods and other slices add: the map that borrows from them, over the one that does not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.accuracy.series import Series, Visits
from benchmarks.accuracy.trials import Counts, collect
from geoldp.device.mechanisms import make_mechanism
from geoldp.smoothing import HISTORY_PERIODS
from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.smooth import smooth, smooth_with_history

_ERRORS = ["squared error", "total variation"]
_WARM_UP = 4  # periods that count toward the worst, but not toward the mean
_EVENT_SHARE, _SPIKE_ERRORS = 0.05, 3
_EVENTS_A_SEED, _BUSY_CELLS = 2, 30


@dataclass(frozen=True)
class Design:
    reports: int
    mechanism: str = "subset"
    epsilon: float = 2

    def __str__(self) -> str:
        return f"{self.reports:,}" + (", shuffled" if self == SHUFFLED else "")

    def collect(self, rng: np.random.Generator, shares: Floats) -> tuple[Counts, Estimates]:
        return collect(rng, make_mechanism(self.mechanism, self.epsilon, len(shares)), shares, self.reports)


LOCAL = (Design(20_000), Design(200_000))
SHUFFLED = Design(100_000, "grr", 8.87)


def runs(visits: Visits, districts: Visits | None) -> Iterator[tuple[Series, Design]]:
    real, dayparts = visits.real_periods(), visits.by_time_of_day()
    yield from product([*real, visits.unchanging(), dayparts], LOCAL)
    yield from product([*real[-1:], dayparts], [SHUFFLED])
    for series in districts.real_periods()[:1] if districts else []:
        yield from product([replace(series, name=f"{series.name}, districts")], [*LOCAL, SHUFFLED])


def period_errors(city: str, series: Series, design: Design, seeds: int) -> pd.DataFrame:
    """One row for each period, averaged over the seeds."""
    rows = []
    for seed in range(seeds):
        rng = np.random.default_rng([design.reports, seed])
        truths, estimates = zip(*(design.collect(rng, shares) for shares in series.shares), strict=True)
        for period, truth in enumerate(truths):
            misses = (_maps(series, estimates[: period + 1]) - truth) / design.reports
            errors = np.column_stack([np.sum(misses**2, axis=1), np.abs(misses).sum(axis=1) / 2])
            rows.append((city, series.name, str(design), period, *errors.ravel()))
    keys = ["city", "truth", "reports", "period"]
    frame = pd.DataFrame(rows, columns=[*keys, *_ERRORS, *(f"{name} alone" for name in _ERRORS)])
    return frame.groupby(keys, as_index=False).mean()


def summarize(errors: pd.DataFrame) -> pd.DataFrame:
    def ratios(run: pd.DataFrame) -> pd.Series:
        borrowed, alone = run[_ERRORS].to_numpy(), run[[f"{name} alone" for name in _ERRORS]].to_numpy()
        scored = slice(min(_WARM_UP, len(run) - 1), None)
        means = borrowed[scored].sum(axis=0) / alone[scored].sum(axis=0)
        return pd.Series([*means, (borrowed / alone).max()], [*_ERRORS, "worst period"])

    return errors.groupby(["city", "truth", "reports"], sort=False).apply(ratios).reset_index()


def events(city: str, series: Series, design: Design, seeds: int) -> pd.DataFrame:
    """How much of a one-period rise each map shows. A random period gets it, on top of the series."""
    rows = []
    places = np.argsort(-series.shares.sum(axis=0)[:-1], kind="stable")
    for trial in range(seeds * _EVENTS_A_SEED):
        rng = np.random.default_rng([design.reports, trial, 1])
        at = rng.integers(1, len(series.shares) - 1)
        earlier = [design.collect(rng, shares)[1] for shares in series.shares[:at]]
        usual = series.shares[at]

        cell = rng.choice(places)
        truth, event = design.collect(rng, _raised(usual, [cell], _EVENT_SHARE))
        rows.append(("event of 5%", *_shown(series, [*earlier, event], cell) / truth[cell]))
        truth, after = design.collect(rng, series.shares[at + 1])
        echo = _shown(series, [*earlier, event, after], cell) - truth[cell]
        rows.append(("the period after it", *echo / (_EVENT_SHARE * design.reports)))

        cells = [rng.choice(places[:_BUSY_CELLS]), *rng.choice(places[_BUSY_CELLS:], 4, replace=False)]
        spikes = _SPIKE_ERRORS * np.sqrt(event.variance(usual[cells] * design.reports))
        truth, spiked = design.collect(rng, _raised(usual, cells, spikes / design.reports))
        shown = 1 + (_shown(series, [*earlier, spiked], cells) - truth[cells]) / spikes
        names = ["spike in a busy cell", *["spike in another cell"] * 4]
        rows += [(name, *column) for name, column in zip(names, shown.T, strict=True)]
    frame = pd.DataFrame(rows, columns=["rise", "with history", "alone", "unbiased"])
    frame = frame.assign(city=city, reports=str(design))
    return frame.groupby(["city", "reports", "rise"], as_index=False, sort=False).mean()


def _raised(shares: Floats, cells: list[int], by: float | Floats) -> Floats:
    raised = shares * (1 - np.sum(by))
    raised[cells] += by
    return raised


def _shown(series: Series, periods: Sequence[Estimates], cells: int | list[int]) -> Floats:
    return np.vstack([_maps(series, periods), periods[-1].counts])[:, cells]


def _maps(series: Series, periods: Sequence[Estimates]) -> Floats:
    """The last period's map with its history, and alone."""
    earlier = dict(enumerate(periods[-2::-1][:HISTORY_PERIODS], start=1))
    latest = periods[-1]
    return np.array(
        [smooth_with_history(series.geography, latest, earlier), smooth(series.geography, latest)]
    )
