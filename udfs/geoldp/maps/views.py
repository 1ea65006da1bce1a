"""What can be drawn from a protocol's results: a map or a bar chart, and the slices of a product."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from geoldp.device.errors import InvalidInput
from geoldp.files.engine import shown
from geoldp.maps.results import Estimates, Part, Results


@dataclass(frozen=True)
class View:
    """Some columns of one table of estimates: 0 is the cells, and n the margin of the nth part."""

    label: str
    table: int
    parts: tuple[Part, ...]  # The parts that vary, row-major.
    first: int = 0
    stride: int = 1
    fixed: tuple[tuple[str, str], ...] = ()  # The other parts' names and values.

    @property
    def is_map(self) -> bool:
        return len(self.parts) == 1 and self.parts[0].kind == "h3"

    @property
    def columns(self) -> slice:
        size = int(np.prod([len(part.values) for part in self.parts]))
        return slice(self.first, self.first + self.stride * size, self.stride)

    def estimates(self, results: Results) -> Estimates:
        whole = (results.cells, *results.margins)[self.table]
        arrays = (whole.count, whole.standard_error, whole.low, whole.high, whole.smoothed)
        count, standard_error, low, high, smoothed = (array[:, self.columns] for array in arrays)
        return Estimates(
            count, standard_error, low, high, smoothed, whole.state[:, self.columns], whole.states
        )


def list_views(results: Results, part_name: str | None) -> list[View]:
    """Every view, the default first. `part_name` chooses the part to draw."""
    parts = results.parts
    names = [part.name for part in parts]
    if part_name is not None and part_name not in names:
        raise InvalidInput(
            f"{results.protocol_id} has no part {shown(part_name)}. Its parts: {', '.join(names)}."
        )
    if len(parts) == 1:
        return [View("", 0, parts)]
    maps = [part.name for part in parts if part.kind == "h3"]
    if part_name is None and not maps:
        margins = [View(f"{part.name} alone", place + 1, (part,)) for place, part in enumerate(parts)]
        return [View(" by ".join(names), 0, parts), *margins]

    place = names.index(part_name or maps[0])
    others = [part for part in parts if part is not parts[place]]
    sizes = [len(part.values) for part in parts]
    firsts = np.arange(np.prod(sizes)).reshape(sizes).take(0, axis=place).ravel().tolist()
    stride = int(np.prod(sizes[place + 1 :]))
    views = [View(", ".join(f"{part.name}: all" for part in others), place + 1, (parts[place],))]
    for first, values in zip(firsts, product(*(part.values for part in others)), strict=True):
        fixed = tuple(zip((part.name for part in others), values, strict=True))
        label = ", ".join(f"{name}: {value}" for name, value in fixed)
        views.append(View(label, 0, (parts[place],), first, stride, fixed))
    return views


def choose_view(views: list[View], where: Mapping[str, str]) -> View:
    for view in views:
        if dict(view.fixed) == where:
            return view
    if not views[-1].fixed:
        raise InvalidInput(
            "--where needs a protocol over several alphabets, and a map part or --part to draw."
        )
    example = " ".join(f"--where {shown(f'{name}={value}')}" for name, value in views[1].fixed)
    raise InvalidInput(
        f"--where must give one known value for each part that is not drawn, such as {example}."
    )
