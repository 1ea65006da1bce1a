"""The frame of a PNG: title, health warnings and footnotes around a plot, in fonts that have the letters."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from geoldp.drawing import style

WIDTH = 9.0  # Inches, as are all lengths here.
MARGIN = 0.4
_LINE = 0.18
_LETTERS_A_LINE = 122
_FONT = "DejaVu Sans"
_ALERTS = {
    "partial": ("Partial period", "#eaf2fb", "#17456f"),
    "warn": ("Warning", "#fff8e3", "#5d4300"),
    "fail": ("Failed check", "#fdeeec", "#85221a"),
}


@dataclass(frozen=True)
class Caption:
    title: str
    subtitle: str
    warnings: tuple[tuple[str, str], ...]
    notes: tuple[str, ...]

    def after(self, *notes: str) -> "Caption":
        return replace(self, notes=(*notes, *self.notes))


def find_fonts(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """Installed font families that cover the texts between them, and the letters that none has."""
    missing = {ord(letter) for text in texts for letter in text if letter.isprintable()}
    families = []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name)):
        if (
            font.weight != 400
            or font.style != "normal"
            or font.name.startswith(("Last Resort", "Noto Color"))
        ):
            continue
        if covered := missing & font_manager.get_font(font.fname).get_charmap().keys():
            families.append(font.name)
            missing -= covered
        if not missing:
            break
    return families, set(map(chr, missing))


@contextmanager
def text_settings(families: list[str]) -> Iterator[None]:
    """Matplotlib's own defaults rather than the user's, with a dollar sign as plain text."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(
            {
                "text.parse_math": False,
                "font.family": [_FONT, *families],
                "font.size": 9,
                "text.color": style.INK,
            }
        )
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_sheet(
    caption: Caption, plot_height: float, *, left: float = 0, right: float = 0, below: float = 0
) -> tuple[Figure, Axes]:
    """A figure with its text in place, and the axes to draw in. `left`, `right` and `below` leave room."""
    title = textwrap.wrap(caption.title, 58) or [""]
    subtitle = textwrap.wrap(caption.subtitle, _LETTERS_A_LINE)
    alerts = [
        (textwrap.wrap(f"{_ALERTS[status][0]}: {detail}", _LETTERS_A_LINE), *_ALERTS[status][1:])
        for status, detail in caption.warnings
    ]
    notes = [line for note in caption.notes for line in textwrap.wrap(note, _LETTERS_A_LINE + 8)]
    above = (
        0.3 + 0.32 * len(title) + _LINE * len(subtitle) + sum(_LINE * len(a[0]) + 0.16 for a in alerts) + 0.2
    )
    bottom = 0.35 + _LINE * len(notes) + below
    height = above + plot_height + bottom
    figure = Figure(figsize=(WIDTH, height), dpi=160, facecolor="white")
    inches = figure.dpi_scale_trans

    def write(lines: list[str], x: float, y: float, size: float, colour: str, step: float = _LINE) -> float:
        for line in lines:
            y -= step
            figure.text(x, y + 0.05, line, size=size, color=colour, transform=inches)
        return y

    y = write(title, MARGIN, height - 0.25, 16, style.INK, 0.32)
    y = write(subtitle, MARGIN, y - 0.05, 9, style.MUTED) - 0.06
    for lines, paper, ink in alerts:
        box = _LINE * len(lines) + 0.12
        figure.add_artist(
            Rectangle((MARGIN, y - box), WIDTH - 2 * MARGIN, box, color=paper, transform=inches)
        )
        y = write(lines, MARGIN + 0.1, y - 0.06, 8.5, ink) - 0.1
    write(notes, MARGIN, 0.22 + _LINE * len(notes), 8.5, style.MUTED)
    plot_width = WIDTH - 2 * MARGIN - left - right
    axes = figure.add_axes(
        ((MARGIN + left) / WIDTH, bottom / height, plot_width / WIDTH, plot_height / height)
    )
    axes.spines[:].set_visible(False)
    return figure, axes


def to_png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
