"""From errors by trial to the tables and the plot."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from benchmarks.accuracy.cities import SPIKE, UNIFORM
from benchmarks.accuracy.libraries import TEXTBOOK
from benchmarks.accuracy.methods import BASE_CUT, CONSISTENT, POWER_NS, SMOOTHED
from benchmarks.accuracy.trials import EPSILONS, Trial
from geoldp.smoothing.estimates import Floats

BEST = "best library method, in hindsight"
_SETTING = ["map", "cells", "epsilon", "reports"]
_ERRORS = ["total variation", "squared error"]
_LINES = {SMOOTHED: ("#0072b2", "o"), BEST: ("#d55e00", "s"), TEXTBOOK: ("#777777", "^")}


def mean_errors(name: str, trials: list[Trial], shares: dict[str, list[Floats]]) -> pd.DataFrame:
    """One row for each setting and method, averaged over the seeds. The best is chosen for each error."""
    rows = []
    for method, maps in shares.items():
        for trial, estimated in zip(trials, maps, strict=True):
            miss = estimated - trial.true_counts / trial.n
            setting = (name, trial.protocol.size, trial.protocol.epsilon, trial.n)
            rows.append((*setting, method, np.abs(miss).sum() / 2, miss @ miss))
    errors = pd.DataFrame(rows, columns=[*_SETTING, "method", *_ERRORS])
    means = errors.groupby([*_SETTING, "method"], as_index=False, sort=False).mean()
    libraries = means[~means["method"].isin([SMOOTHED, CONSISTENT, TEXTBOOK, BASE_CUT, POWER_NS])]
    best = libraries.groupby(_SETTING, as_index=False)[_ERRORS].min().assign(method=BEST)
    return pd.concat([means, best])


def summarize(errors: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables, by their headings."""
    best = errors[errors["method"] == BEST].set_index(_SETTING)[_ERRORS]
    paired = errors[errors["method"] != BEST].join(best, on=_SETTING, rsuffix=" of the best")
    # On a spike the best error can be zero, so it is compared by difference.
    spike = paired[(paired["map"] == SPIKE) & (paired["method"] == SMOOTHED)]
    gap = spike["total variation"] - spike["total variation of the best"]
    others = paired[paired["map"] != SPIKE]
    logs = others[["map", "method"]].assign(
        **{name: np.log(others[name] / others[f"{name} of the best"]) for name in _ERRORS}
    )
    grouped = logs.groupby(["map", "method"], sort=False)
    ratios = np.exp(grouped.mean().join(grouped.max().add_prefix("worst "))).reset_index()
    return {
        "Error as a multiple of the best library method's: geometric mean, and worst setting": ratios,
        "Single spike: the smoothed map's total variation minus the best library method's": pd.DataFrame(
            {"mean": [gap.mean()], "worst setting": [gap.max()]}
        ),
    }


def markdown(tables: dict[str, pd.DataFrame]) -> str:
    lines = []
    for heading, table in tables.items():
        rows = [list(table.columns), ["---"] * table.shape[1]]
        rows += [
            [f"{v:.3f}" if isinstance(v, float) else str(v) for v in row] for row in table.itertuples(False)
        ]
        lines += [f"## {heading}", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
    return "\n".join(lines)


def plot(errors: pd.DataFrame, path: Path) -> None:
    """Total variation against reports at the middle epsilon: a row for each city, a column for each disc."""
    epsilon = EPSILONS[len(EPSILONS) // 2]
    shown = errors[~errors["map"].isin([UNIFORM, SPIKE]) & (errors["epsilon"] == epsilon)]
    cities, sizes = shown["map"].unique(), shown["cells"].nunique()
    figure = Figure(figsize=(9, 0.9 + 2.1 * len(cities)), layout="constrained")
    grid = figure.subplots(len(cities), sizes, sharex=True, sharey="row", squeeze=False)
    for row, city in zip(grid, cities, strict=True):
        row[0].set_ylabel("total variation")
        for axes, (cells, panel) in zip(row, shown[shown["map"] == city].groupby("cells"), strict=True):
            for method, (colour, marker) in _LINES.items():
                line = panel[panel["method"] == method]
                axes.loglog(
                    line["reports"], line["total variation"], color=colour, marker=marker, label=method
                )
            axes.set_title(f"{city}, {cells:,} cells", fontsize="medium", parse_math=False)
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.yaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
            axes.grid(alpha=0.3)
    for axes in grid[-1]:
        axes.set_xlabel(f"reports, at epsilon {epsilon}")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)
