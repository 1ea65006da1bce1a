"""Writing one protocol's map or bar chart from published.duckdb."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from geoldp.device.errors import InvalidInput
from geoldp.geo.boundary import read_boundary
from geoldp.maps import style
from geoldp.maps.geojson import render_geojson
from geoldp.maps.html import render_html
from geoldp.maps.projection import Drawing, draw
from geoldp.maps.results import Period, Results, read_results
from geoldp.maps.views import View, choose_view, list_views
from geoldp.project import draft_of


@dataclass(frozen=True)
class Written:
    periods: tuple[Period, ...]
    notes: tuple[str, ...]


def write_map(
    published: Path,
    protocol_id: str,
    output: Path,
    *,
    boundary: Path | None = None,
    period: date | None = None,
    title: str | None = None,
    layer: str = "unbiased",
    part: str | None = None,
    where: Mapping[str, str] | None = None,
) -> Written:
    """Write HTML, PNG or GeoJSON, by the output's suffix. `period` is any day in the one period to draw."""
    suffix = output.suffix.lower()
    if suffix not in (".html", ".png", ".geojson") or output.is_dir():
        raise InvalidInput(f"--output must name a file that ends in .html, .png or .geojson, not {output}.")
    if boundary is not None and output.exists() and output.samefile(boundary):
        raise InvalidInput(f"--output {output} would overwrite the boundary. Choose another name.")
    if layer not in style.LAYERS:
        raise InvalidInput(f"--layer is {' or '.join(style.LAYERS)}, not {layer!r}.")
    results = read_results(published, protocol_id, day=period, latest_only=suffix != ".html")
    views = list_views(results, part)
    view = choose_view(views, where or {})
    if not view.is_map and (suffix == ".geojson" or boundary is not None or layer == "smoothed"):
        raise InvalidInput(
            f"This question of {protocol_id} is not about places, so it has no GeoJSON, boundary or smoothed "
            "layer. Write .html or .png for a bar chart."
        )
    if layer == "smoothed" and np.isnan(results.cells.smoothed[-1]).any():
        raise InvalidInput(f"The last build has no smoothed map for {protocol_id}. Leave out --layer.")

    title = title or protocol_id
    notes: tuple[str, ...] = ()
    if suffix == ".geojson":
        content = render_geojson(results, view)
        if boundary is not None:
            notes = ("GeoJSON holds only the cells. Open the boundary as a layer of its own.",)
    else:
        outline = None if boundary is None else read_boundary(boundary)
        drawing = draw(view.parts[0].values[:-1], outline) if view.is_map else None
        if drawing and outline is not None and not drawing.boundary:
            notes = (f"{boundary} lies far from the cells and is not drawn. GeoJSON puts longitude first.",)
        if suffix == ".html":
            content = render_html(results, views, view, drawing, title=title, layer=layer)
        else:
            content, font_notes = _render_png(results, view, drawing, title, layer)
            notes += font_notes
    _replace(output, content)
    return Written(results.periods, notes)


def _render_png(
    results: Results, view: View, drawing: Drawing | None, title: str, layer: str
) -> tuple[bytes, tuple[str, ...]]:
    # Matplotlib takes a second to import, which the other formats need not pay.
    from geoldp.maps.png import bars_figure, map_figure
    from geoldp.maps.sheet import find_fonts, text_settings, to_png

    families, missing = find_fonts(
        [title, view.label, *(value for part in view.parts for value in part.values)]
    )
    with text_settings(families):
        if drawing:
            picture = to_png(map_figure(results, view, drawing, title=title, layer=layer))
        else:
            picture = to_png(bars_figure(results, view, title=title))
    if not missing:
        return picture, ()
    letters = "".join(sorted(missing)[:10])
    return picture, (f"No installed font has {letters}, so boxes stand in. Install one, or write .html.",)


def _replace(output: Path, content: bytes) -> None:
    try:
        with draft_of(output) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise InvalidInput(f"{output} could not be written: {error.strerror}.") from None
