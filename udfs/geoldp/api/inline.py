"""A page inside a notebook."""

from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path

from geoldp.project.atomic import write_atomically


@dataclass(frozen=True)
class Page:
    """A map or a bar chart as one HTML document. Jupyter shows it when it is the last value of a cell."""

    html: str = field(repr=False)
    height: int

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page to an HTML file, which opens with no network."""
        write_atomically(Path(path), self.html)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook, and from other pages in it.
        return (
            f'<iframe title="geoldp results" sandbox="allow-scripts allow-downloads allow-modals" '
            f'style="width: 100%; height: {int(self.height)}px; border: 0" '
            f'srcdoc="{escape(self.html)}"></iframe>'
        )
