"""A map: its places coloured, the districts outlined and named, and the largest flows as arrows."""

from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.path import Path as Outline
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from geoldp.drawing import style, words
from geoldp.drawing.atlas import Atlas
from geoldp.drawing.captions import scale_top
from geoldp.drawing.views import View, flows_behind
from geoldp.geo.geometry import Shape
from geoldp.pictures.sheet import MARGIN, WIDTH, Caption, new_sheet
from geoldp.results.estimates import Axis, Floats, ProtocolResults, shown_range
from geoldp.results.periods import span
from geoldp.results.shapes import inner_points

_MAP_HEIGHT = 6.6
_MAX_ARROWS = 20
_MAX_LABELS = 300


def map_figure(results: ProtocolResults, view: View, atlas: Atlas, caption: Caption, layer: str) -> Figure:
    [axis] = view.axes
    places = atlas.places(axis)
    arrows = _arrows(results, view, atlas)
    notes = _notes(results, view, layer)
    if arrows:
        notes.append(
            f"Arrows are the {len(arrows)} largest flows between places; the widest is {arrows[0][0]:,.0f}."
        )
    figure, axes = new_sheet(caption.after(*notes), _MAP_HEIGHT, below=0.7)
    _frame(axes, atlas)

    # Small cells overlap the rims of their larger neighbours, and must be drawn last.
    order = np.argsort(-places.areas_km2, kind="stable")
    painted = PathCollection(_outlines(atlas, places.shapes[order]), linewidths=0.35, zorder=2)
    axes.add_collection(painted, autolim=False)
    values = (view.estimates.released if layer == "unbiased" else getattr(view.estimates, layer))[0, order]
    if layer in ("change", "trend"):
        _colour_tests(axes, painted, values)
    else:
        values = values / (places.areas_km2[order] if places.by_density else 1)
        unit = "per km²" if places.by_density else f"in each {words.noun(axis)}"
        top = scale_top(view, atlas, by_density=places.by_density)
        _colour_counts(axes, painted, values, top, f"{words.LAYERS[layer]}: count {unit}")
    painted.set_edgecolor("white" if len(values) < 3000 else "face")
    _draw_districts(axes, atlas, axis)
    for count, start, end in reversed(arrows):
        width = 0.6 + 4 * count / arrows[0][0]
        look = {
            "color": style.FLOW,
            "linewidth": width,
            "mutation_scale": 7 + 2 * width,
            "joinstyle": "miter",
        }
        arrow = FancyArrowPatch(tuple(start), tuple(end), arrowstyle="-|>", connectionstyle="arc3,rad=0.2")
        arrow.set(**look, zorder=4, path_effects=[withStroke(linewidth=width + 1, foreground="white")])
        axes.add_artist(arrow)
    return figure


def _notes(results: ProtocolResults, view: View, layer: str) -> list[str]:
    [period], [axis] = results.periods, view.axes
    name = words.LAYERS[layer]
    if layer == "change":
        name += " since the period before"
    elif layer == "trend" and view.table.trend_span:
        name += f" from {span(*view.table.trend_span)}"
    notes = [f"{name}. {words.layer_notes(results, view.table)[layer]}"]
    if layer == "change":
        notes += sorted({state.change_note for state in view.table.estimates.states if state.change_note})
    if axis.region_set:
        return [*notes, "A region's count is that of the cells given to it, which are drawn."]
    estimates = view.estimates
    low, high = (ends[0, -1] for ends in shown_range(estimates, results.periods))
    return [*notes, f"Outside the map: {words.amount(estimates.released[0, -1], low, high, period)}."]


def _outlines(atlas: Atlas, shapes: Shape) -> list[Outline]:
    outlines = [Outline(np.empty((0, 2)))] * len(shapes)
    for owner, own in groupby(zip(*atlas.rings(shapes), strict=True), key=lambda pair: pair[1]):
        outlines[owner] = Outline.make_compound_path(*(Outline(ring, closed=True) for ring, _ in own))
    return outlines


def _colour_counts(axes: Axes, painted: PathCollection, values: Floats, top: float, label: str) -> None:
    ramp = LinearSegmentedColormap.from_list("counts", style.RAMP).with_extremes(bad=style.UNKNOWN)
    painted.set(array=values, cmap=ramp, norm=PowerNorm(0.5, 0, top))
    n_unknown = int(np.isnan(values).sum())
    if n_unknown < len(values):
        key = axes.figure.colorbar(
            painted, cax=axes.inset_axes((0.01, -0.035, 0.5, 0.018)), orientation="horizontal"
        )
        ticks = [0, *(_round_down(share * top) for share in (0.05, 0.2, 0.55)), top]
        key.set_ticks(ticks, labels=[f"{tick:,.10g}" for tick in ticks], size=8)
        key.set_label(f"{label}, on a square-root scale", size=8.5)
        key.ax.spines[:].set_visible(False)
    if n_unknown:
        _swatches(axes, {f"Unknown: {n_unknown:,} of {len(values):,}": style.UNKNOWN})


def _colour_tests(axes: Axes, painted: PathCollection, values: Floats) -> None:
    verdicts = np.sign(np.nan_to_num(values)).astype(int)
    looks = {1: ("Grew", style.GREW), -1: ("Shrank", style.SHRANK), 0: ("Cannot tell", style.UNKNOWN)}
    painted.set_facecolor([looks[verdict][1] for verdict in verdicts])
    _swatches(axes, {f"{name}: {(verdicts == key).sum():,}": colour for key, (name, colour) in looks.items()})


def _swatches(axes: Axes, colours: dict[str, str]) -> None:
    handles = [Patch(color=colour, label=label) for label, colour in colours.items()]
    axes.legend(
        handles=handles, ncols=3, loc="upper right", bbox_to_anchor=(1.01, 0), frameon=False, fontsize=8.5
    )


def _draw_districts(axes: Axes, atlas: Atlas, axis: Axis) -> None:
    has_names = not axis.is_parents and (axis.region_set or axis.kind == "districts")
    named = [axis] if axis.region_set and has_names else atlas.named_sets(axis) + [axis] * bool(has_names)
    labels = [pair for each in named for pair in zip(each.values, atlas.places(each).centres, strict=False)]
    borders = [atlas.places(each).shapes for each in named]
    if atlas.boundary:
        borders = [np.array([border.shape for border in atlas.boundary])]
        labels += zip((border.name for border in atlas.boundary), inner_points(borders[0]), strict=True)
        land = PathCollection(_outlines(atlas, borders[0]), facecolors=style.LAND, linewidths=0, zorder=1)
        axes.add_collection(land, autolim=False)
    for number, shapes in enumerate(borders):
        width = 1 if number == 0 and len(borders) > 1 else 0.5
        lines = PathCollection(_outlines(atlas, shapes), linewidths=width, zorder=3)
        lines.set(facecolor="none", edgecolor=style.OUTLINE)
        axes.add_collection(lines, autolim=False)

    taken: dict[str, Bbox] = {}
    halo = [withStroke(linewidth=2.2, foreground="white")]
    for name, (x, y) in labels[:_MAX_LABELS]:
        if not name or name in taken or not axes.viewLim.contains(x, y):
            continue
        text = axes.text(x, y, name, ha="center", va="center", size=7.5, path_effects=halo, zorder=5)
        box = text.get_window_extent().padded(4)
        if box.count_overlaps(list(taken.values())):
            text.remove()
        else:
            taken[name] = box


def _arrows(results: ProtocolResults, view: View, atlas: Atlas) -> list[tuple[float, Floats, Floats]]:
    """The largest flows between two different places, largest first."""
    flows = flows_behind(results, view)
    if flows is None:
        return []
    counts = flows.estimates.released.reshape([len(axis.values) for axis in flows.axes])
    starts, ends = (atlas.places(axis).centres for axis in flows.axes)
    fixed = [dict(view.fixed).get(axis) for axis in flows.axes]
    found = [
        (float(counts[origin, destination]), starts[origin], ends[destination])
        for origin, destination in np.argwhere(counts[: len(starts), : len(ends)] > 0).tolist()
        if fixed[0] in (None, origin) and fixed[1] in (None, destination)
    ]
    apart = [arrow for arrow in found if np.hypot(*(arrow[1] - arrow[2])) > 0]
    return sorted(apart, key=lambda arrow: -arrow[0])[:_MAX_ARROWS]


def _round_down(value: float) -> float:
    power = float(10 ** np.floor(np.log10(value)))
    return next((step * power for step in (5, 2) if step * power <= value), power)


def _frame(axes: Axes, atlas: Atlas) -> None:
    """Fit the places at one scale in both directions, and add the scale bar."""
    least, most = atlas.bounds.reshape(2, 2)
    inches = np.array([WIDTH - 2 * MARGIN, _MAP_HEIGHT])
    width, height = inches * ((most - least) / inches).max() / 0.92
    x, y = (least + most) / 2
    axes.set(xlim=(x - width / 2, x + width / 2), ylim=(y - height / 2, y + height / 2))
    axes.set(xticks=[], yticks=[], facecolor=style.BACKDROP)
    if atlas.plane.is_local:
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
