"""Two checks that call the smoother and the refiner directly: their CPU time, and two rounds against one."""

import time
from collections.abc import Iterator
from functools import partial
from timeit import timeit

import h3
import numpy as np
import pandas as pd

from benchmarks.accuracy.cities import RINGS_BY_RESOLUTION, City, TrueMap
from benchmarks.accuracy.trials import EPSILONS, collect
from geoldp.device.alphabet import MAX_CELLS, Alphabet
from geoldp.device.mechanisms import Oue, make_mechanism
from geoldp.smoothing import HISTORY_PERIODS
from geoldp.smoothing.estimates import Estimates, Floats
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.refine import NextRound, refine
from geoldp.smoothing.slices import nearest_with_total
from geoldp.smoothing.smooth import smooth, smooth_with_history

_TIMED = ((10, 1, 20), (18, 1, 10), (18, 2, 5), (18, 7, 2), (41, 1, 2), (82, 1, 1))  # rings, slices, repeats
_ALL_REPORTS, _FIRST_ROUND = 100_000, 10_000
_COARSE, _FINE = 7, 9


def cpu_times(city: City) -> pd.DataFrame:
    """Of one period, alone and with a full window. The neighbour graph, made once a build, is left out."""
    rng, rows = np.random.default_rng(0), []
    for rings, slices, repeats in _TIMED:
        true_map = city.counted_into(city.disc(_FINE, rings))
        geography, shares = Geography.of(true_map.alphabet.cells), np.tile(true_map.shares / slices, slices)
        mechanism = make_mechanism("subset", 2, len(shares))
        periods = {
            age: collect(rng, mechanism, shares, _ALL_REPORTS)[1] for age in range(HISTORY_PERIODS + 1)
        }
        latest = periods.pop(0)
        alone, with_history = (
            timeit(call, timer=time.process_time, number=repeats) / repeats
            for call in (
                partial(smooth, geography, latest),
                partial(smooth_with_history, geography, latest, periods),
            )
        )
        rows.append((true_map.alphabet.size, slices, alone, with_history, with_history / alone))
    return pd.DataFrame(rows, columns=["cells", "slices", "alone", "with history", "ratio"])


def two_rounds(city: City, seeds: int) -> pd.DataFrame:
    """Total variation on the fine cells. Only the second round is read, with coarse cells spread evenly."""
    coarse = city.disc(_COARSE, RINGS_BY_RESOLUTION[_COARSE])
    fine_cells = [child for cell in coarse.cells[:-1] for child in h3.cell_to_children(cell, _FINE)]
    fine = city.counted_into(Alphabet.from_h3("fine", fine_cells))
    errors = pd.DataFrame(
        _round_errors(fine, coarse, seeds), columns=["epsilon", "read-out", "one round", "two rounds"]
    )
    return errors.groupby(["read-out", "epsilon"], as_index=False).mean()


def _round_errors(fine: TrueMap, coarse: Alphabet, seeds: int) -> Iterator[tuple[int, str, float, float]]:
    for epsilon in EPSILONS:
        second = NextRound(_ALL_REPORTS - _FIRST_ROUND, Oue(epsilon, 2).rare_variance, _FINE, MAX_CELLS)
        for seed in range(seeds):
            rng = np.random.default_rng([epsilon, seed])
            first = _collect(rng, _coarsen(fine, coarse)[0], epsilon, _FIRST_ROUND)
            refined = Alphabet.from_h3("refined", refine(coarse.cells, first, second).hexagons)
            one = _errors(rng, fine, fine.alphabet, epsilon, _ALL_REPORTS)
            two = _errors(rng, fine, refined, epsilon, second.reports)
            yield from ((epsilon, read_out, one[read_out], two[read_out]) for read_out in one)


def _errors(
    rng: np.random.Generator, fine: TrueMap, asked: Alphabet, epsilon: int, n: int
) -> dict[str, float]:
    true_map, holders = _coarsen(fine, asked)
    estimates = _collect(rng, true_map, epsilon, n)

    def error(counts: Floats) -> float:
        return float(np.abs((counts / n / np.bincount(holders))[holders] - fine.shares).sum() / 2)

    return {
        "smoothed": error(smooth(Geography.of(asked.cells), estimates)),
        "consistent": error(nearest_with_total(estimates.counts, n)),
    }


def _coarsen(fine: TrueMap, alphabet: Alphabet) -> tuple[TrueMap, np.ndarray]:
    holders = alphabet.encode_values(fine.alphabet.cells)
    return TrueMap(fine.name, alphabet, np.bincount(holders, fine.shares)), holders


def _collect(rng: np.random.Generator, true_map: TrueMap, epsilon: int, n: int) -> Estimates:
    return collect(rng, make_mechanism("subset", epsilon, true_map.alphabet.size), true_map.shares, n)[1]
