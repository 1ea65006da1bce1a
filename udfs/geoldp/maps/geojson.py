"""One period as RFC 7946 GeoJSON: a feature for each cell, cut at the antimeridian."""

import json
import math
from typing import Any

import h3
import shapely

from geoldp.geo.geometry import cell_outlines
from geoldp.maps.results import Results
from geoldp.maps.views import View

_DECIMALS = 7  # About a centimetre; the finest H3 cell is half a metre across.


def render_geojson(results: Results, view: View) -> bytes:
    [period] = results.periods
    estimates = view.estimates(results)
    cells = view.parts[0].values
    outlines = shapely.transform(cell_outlines(cells[:-1]), lambda points: points.round(_DECIMALS))
    geometries = [*map(shapely.geometry.mapping, shapely.orient_polygons(outlines))]

    def properties(index: int) -> dict[str, Any]:
        state = estimates.states[estimates.state[0, index]]
        count = estimates.count[0, index]
        return {
            "protocol_id": results.protocol_id,
            "period_start": period.start.isoformat(),
            "period_end": period.end.isoformat(),
            "cell": cells[index],
            "cell_index": index,
            **{f"part_{name}": value for name, value in view.fixed},
            "n_reports": period.n_reports,
            "is_released": state.is_released,
            "released_count": _number(count) if state.is_released else None,
            "suppression_reason": state.suppression_reason,
            "estimated_count": _number(count),
            "estimated_share": _number(count / period.total),
            "standard_error": _number(estimates.standard_error[0, index]),
            "ci_low": _number(estimates.low[0, index]),
            "ci_high": _number(estimates.high[0, index]),
            "interval_note": state.interval_note,
            "smoothed_count": _number(estimates.smoothed[0, index]),
            "counted_unit": period.counted_unit,
        }

    features = [
        {
            "type": "Feature",
            "geometry": geometry,
            "properties": properties(index) | {"area_km2": h3.cell_area(cells[index], unit="km^2")},
        }
        for index, geometry in enumerate(geometries)
    ]
    # `other` has no shape, and some viewers stop at a feature without one.
    collection = {
        "type": "FeatureCollection",
        "other": properties(len(cells) - 1),
        "health": [{"status": status, "detail": detail} for status, detail in period.warnings],
        "features": features,
    }
    return json.dumps(collection, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
