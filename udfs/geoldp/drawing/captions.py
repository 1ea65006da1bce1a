"""What a view is called, and how high its colours reach."""

import numpy as np

from geoldp.drawing import style
from geoldp.drawing.atlas import Atlas
from geoldp.drawing.views import View
from geoldp.results.estimates import ProtocolResults


def view_label(results: ProtocolResults, view: View, atlas: Atlas) -> str:
    if view.fixed:
        return ", ".join(f"{axis.part}: {atlas.labels(axis)[at]}" for axis, at in view.fixed)
    drawn = [axis.part for axis in view.axes]
    ends = [axis.part for axis in results.ends]
    if view.is_flows:
        return "All flows"
    if len(drawn) > 1:
        return " by ".join(drawn)
    if drawn[0] in ends:
        return f"Totals by {'origin' if drawn[0] == ends[0] else 'destination'} ({drawn[0]})"
    if len(results.parts) > 1 and not any(part.is_map for part in results.parts):
        return f"{drawn[0]} alone"
    return ", ".join(f"{part.part}: all" for part in results.parts if part.part not in drawn)


def scale_top(view: View, atlas: Atlas, *, by_density: bool) -> float:
    """One top for all periods, for both layers, and for every slice of the view's table."""
    table = view.table
    peaks = np.fmax.reduce(np.fmax(table.estimates.released, table.estimates.smoothed)).reshape(table.shape)
    peaks = peaks[tuple(slice(axis.n_places if axis in view.axes else None) for axis in table.axes)]
    least = float(style.LEAST_TOP)
    if by_density:
        areas = atlas.places(view.axes[0]).areas_km2
        peaks = np.moveaxis(peaks, table.axes.index(view.axes[0]), -1) / np.where(areas > 0, areas, np.nan)
        least /= areas.max() or 1
    return style.round_up(float(np.nanmax(peaks, initial=least)))
