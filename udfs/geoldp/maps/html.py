"""One HTML file that needs no network: the page's template, style and script, and its data packed small."""

import base64
import math
import zlib
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import ArrayLike

from geoldp.maps import style
from geoldp.maps.projection import Drawing
from geoldp.maps.results import SUPPRESSION_REASONS, Estimates, Floats, Results
from geoldp.maps.views import View

_STEPS_ACROSS_A_CELL = 200


def render_html(
    results: Results, views: list[View], view: View, drawing: Drawing | None, *, title: str, layer: str
) -> bytes:
    tables = {number: (results.cells, *results.margins)[number] for number in {each.table for each in views}}
    places = {part.name: place for place, part in enumerate(results.parts)}
    data = {
        "layer": layer,
        "layerNotes": style.layer_notes(results),
        "view": views.index(view),
        "views": [
            [each.label, each.table, each.first, each.stride, [places[part.name] for part in each.parts]]
            for each in views
        ],
        "parts": [part.values for part in results.parts],
        "states": {
            number: [
                [
                    state.is_released,
                    SUPPRESSION_REASONS.get(state.suppression_reason or ""),
                    state.interval_note,
                ]
                for state in table.states
            ]
            for number, table in tables.items()
        },
        "periods": [
            {
                "label": period.label,
                "reports": period.n_reports,
                "total": period.total,
                "unit": period.counted_unit,
                "warnings": period.warnings,
                "tables": {
                    number: (_plain if period is results.periods[-1] else _pack)(_columns(table, place))
                    for number, table in tables.items()
                },
            }
            for place, period in enumerate(results.periods)
        ],
        "drawing": _shapes(drawing) if drawing else None,
        "style": {name: value for name, value in vars(style).items() if name.isupper()},
    }
    environment = Environment(
        loader=PackageLoader("geoldp.maps", "page"), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    template = environment.get_template("page.html")
    page = template.render(
        title=title, privacy=style.privacy_line(results), is_map=view.is_map, style=style, data=data
    )
    return page.encode(errors="replace")


def _plain(numbers: ArrayLike) -> list[int | None]:
    """Whole numbers for the opening view. Inflating is asynchronous, and would leave a screenshot blank."""
    return [None if math.isnan(number) else int(number) for number in np.ravel(numbers).tolist()]


def _pack(numbers: ArrayLike) -> str:
    """Doubles, regrouped by byte and deflated. Whole numbers leave most of the groups all zero."""
    planes = np.ascontiguousarray(numbers, dtype="<f8").reshape(-1, 1).view(np.uint8).T
    return base64.b64encode(zlib.compress(planes.tobytes())).decode()


def _columns(table: Estimates, place: int) -> Floats:
    # The point estimate of a suppressed cell is never shown, so it is not sent.
    is_released = np.array([state.is_released for state in table.states])[table.state[place]]
    count = np.where(is_released, table.count[place].round(), np.nan)
    low, high = table.low[place].round(), table.high[place].round()
    return np.array(
        [
            count,
            low - np.nan_to_num(count),
            high - low,
            (table.smoothed[place] * 10).round(),
            table.state[place],
        ]
    )


def _shapes(drawing: Drawing) -> dict[str, Any]:
    km_per_step = float(np.sqrt(drawing.areas_km2.min())) / _STEPS_ACROSS_A_CELL

    def as_steps(rings: list[Floats]) -> dict[str, list[int | None]]:
        points = (np.vstack([np.empty((0, 2)), *rings]) / km_per_step).round()
        return {
            "sizes": [len(ring) for ring in rings],
            "steps": _plain(np.diff(points, axis=0, prepend=0)),
        }

    return {
        "kmPerStep": km_per_step,
        "cells": as_steps(drawing.rings),
        "owners": _plain(drawing.owners),
        "boundary": as_steps(drawing.boundary),
        "areas": [float(f"{area:.5g}") for area in drawing.areas_km2],
        "byDensity": drawing.by_density,
        "isToScale": drawing.is_to_scale,
    }
