"""One period as a picture: a map, or bars with their intervals."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Outline

from geoldp.maps import style
from geoldp.maps.projection import Drawing
from geoldp.maps.results import Results
from geoldp.maps.sheet import MARGIN, WIDTH, Caption, new_sheet
from geoldp.maps.views import View

MAX_BARS = 60
_MAP_HEIGHT = 6.6
_LABEL_LETTERS = 40


def _caption(results: Results, view: View, title: str, *notes: str) -> Caption:
    [period] = results.periods
    facts = (
        view.label,
        period.label,
        f"{period.n_reports:,} randomized reports",
        f"counts are {period.counted_unit}",
    )
    subtitle = "  ·  ".join(filter(None, facts))
    return Caption(
        title, subtitle, period.warnings, (*notes, f"{style.privacy_line(results)}. Made with geoldp.")
    )


def map_figure(results: Results, view: View, drawing: Drawing, *, title: str, layer: str) -> Figure:
    estimates = view.estimates(results)
    layers = {
        "unbiased": np.where(estimates.is_released, estimates.count, np.nan)[0],
        "smoothed": estimates.smoothed[0],
    }
    areas = drawing.areas_km2 if drawing.by_density else 1
    values = layers[layer][:-1] / areas
    top = max(np.nanmax(counts[:-1] / areas, initial=0) for counts in layers.values()) or 1

    total = results.periods[0].total
    other = "unknown" if np.isnan(layers[layer][-1]) else f"{layers[layer][-1] / total:.1%} of all"
    if layer == "unbiased" and not np.isnan(estimates.low[0, -1]):
        other += f" (95% interval: {estimates.low[0, -1] / total:.1%} to {estimates.high[0, -1] / total:.1%})"
    notes = (
        f"{style.LAYERS[layer]}. {style.layer_notes(results)[layer]}",
        f"Outside the map (other): {other}.",
    )
    figure, axes = new_sheet(_caption(results, view, title, *notes), _MAP_HEIGHT, below=0.7)

    ramp = LinearSegmentedColormap.from_list("counts", style.RAMP).with_extremes(bad=style.UNKNOWN)
    cells = PolyCollection(
        drawing.rings, array=values[drawing.owners], cmap=ramp, norm=PowerNorm(0.5, 0, top)
    )
    cells.set(edgecolor="white" if len(values) < 3000 else "face", linewidth=0.35, zorder=2)
    axes.add_collection(cells)
    if drawing.boundary:
        land = Outline.make_compound_path(*(Outline(ring, closed=True) for ring in drawing.boundary))
        axes.add_artist(PathPatch(land, facecolor=style.LAND, linewidth=0, zorder=1))
        axes.add_artist(PathPatch(land, fill=False, edgecolor=style.OUTLINE, linewidth=0.5, zorder=3))
    _frame(axes, drawing)

    n_unknown = int(np.isnan(values).sum())
    if n_unknown < len(values):
        key = figure.colorbar(
            cells, cax=axes.inset_axes((0.01, -0.035, 0.5, 0.018)), orientation="horizontal"
        )
        ticks = sorted({0, *(_round_down(share * top) for share in (0.02, 0.1, 0.3, 1))})
        key.set_ticks(ticks, labels=[f"{tick:,.10g}" for tick in ticks], size=8)
        unit = "per km²" if drawing.by_density else "in each cell"
        key.set_label(f"{style.LAYERS[layer]}: count {unit}, on a square-root scale", size=8.5)
        key.ax.spines[:].set_visible(False)
    if layer == "unbiased":
        swatch = Patch(
            color=style.UNKNOWN, label=f"Unknown (suppressed): {n_unknown:,} of {len(values):,} cells"
        )
        axes.legend(
            handles=[swatch], loc="upper right", bbox_to_anchor=(1.01, 0), frameon=False, fontsize=8.5
        )
    return figure


def _round_down(value: float) -> float:
    power = float(10 ** np.floor(np.log10(value)))
    return next((step * power for step in (5, 2) if step * power <= value), power)


def _frame(axes: Axes, drawing: Drawing) -> None:
    """Fit the cells at one scale in both directions, and add the scale bar."""
    points = np.vstack(drawing.rings)
    inches = np.array([WIDTH - 2 * MARGIN, _MAP_HEIGHT])
    width, height = inches * (np.ptp(points, axis=0) / inches).max() / 0.92
    x, y = (points.min(axis=0) + points.max(axis=0)) / 2
    axes.set(xlim=(x - width / 2, x + width / 2), ylim=(y - height / 2, y + height / 2))
    axes.set(xticks=[], yticks=[], facecolor=style.BACKDROP)
    if drawing.is_to_scale:
        km = _round_down(width / 6)
        left, bottom, lip = x - 0.475 * width, y - 0.47 * height, 0.012 * height
        axes.plot(
            [left, left, left + km, left + km],
            [bottom + lip, bottom, bottom, bottom + lip],
            style.INK,
            lw=1,
            zorder=4,
        )
        label = f"{km:,.0f} km" if km >= 1 else f"{km * 1000:g} m"
        axes.text(left + km / 2, bottom + lip / 2, label, ha="center", va="bottom", size=8, zorder=4)


def bars_figure(results: Results, view: View, *, title: str) -> Figure:
    estimates = view.estimates(results)
    count = np.where(estimates.is_released, estimates.count, np.nan)[0]
    names = list(product(*(part.values for part in view.parts)))
    kept = np.sort(np.argsort(-count, kind="stable")[:MAX_BARS])
    notes = [style.BARS_NOTE]
    if len(kept) < len(names):
        notes.append(f"Only the {MAX_BARS} largest of {len(names):,} answers are shown.")
    notes += sorted({note for at in kept if (note := estimates.states[estimates.state[0, at]].interval_note)})

    groups, series = (
        np.divmod(kept, len(view.parts[-1].values)) if len(view.parts) > 1 else (0 * kept, 0 * kept)
    )
    rows = np.arange(len(kept)) + 0.6 * np.cumsum(np.diff(groups, prepend=groups[0]) > 0)
    labels = [
        " | ".join(_shorten(value, _LABEL_LETTERS // len(view.parts)) for value in names[at]) for at in kept
    ]
    left = 0.2 + 0.085 * max(
        len(label) + sum(ord(letter) > 0x2E7F for letter in label) * 0.6 for label in labels
    )
    caption = _caption(results, view, title, *notes)
    figure, axes = new_sheet(
        caption, max(0.3 * (rows[-1] + 1.4), 1.4), left=min(left, 5), right=1.4, below=0.35
    )

    count, low, high = count[kept], estimates.low[0, kept], estimates.high[0, kept]
    colours = [style.SERIES[place % len(style.SERIES)] for place in series]
    axes.barh(rows, np.nan_to_num(count), height=0.66, color=colours, alpha=0.8)
    for row, value, start, end in zip(rows, count, low, high, strict=True):
        is_known = not np.isnan(value)
        axes.plot([start, end], [row, row], "|-", color=style.INK if is_known else "#98a1aa", lw=1, ms=6)
        figures = f"{value:,.0f}  ({value / results.periods[0].total:.1%})" if is_known else "unknown"
        axes.text(1.02, row, figures, va="center_baseline", transform=axes.get_yaxis_transform())
    axes.axvline(0, color=style.MUTED, lw=0.8)
    axes.set_yticks(rows, labels)
    axes.set(ylim=(rows[-1] + 0.7, -0.7), axisbelow=True)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.grid(axis="x", color="#e4e8eb")
    axes.tick_params(length=0, pad=6)
    return figure


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
