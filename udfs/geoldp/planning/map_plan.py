"""Compares the resolutions and mechanisms for a boundary, and recommends one."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from geoldp.device.errors import InvalidInput
from geoldp.geo.cover import MAX_MAP_CELLS, RESOLUTIONS, Cover
from geoldp.planning.plan import Design, Plan, solve, stand_in_alphabet
from geoldp.project.seeds.settings import MAX_COUNT

# Finer cells barely change the error of a cell's share, but leave less in each cell. A map is worth drawing
# while a cell this many times as busy as the average would stand out, and that is no more than this share.
MAX_CONTRAST = 20
MAX_HOT_SPOT = 0.25
_FEWEST_CELLS = 5
_MOST_CELLS_COUNTED = 2500  # filling more would take a noticeable time
_COMPARED = ("grr", "oue", "subset", "pgr")


@dataclass(frozen=True)
class Grid:
    resolution: int
    size: int  # with `other`
    is_estimate: bool
    cell_width_km: float


@dataclass(frozen=True)
class Row:
    grid: Grid
    plan: Plan
    is_choice: bool  # what `geoldp protocol` would take for this grid


@dataclass(frozen=True)
class MapPlan:
    best: Row
    rows: list[Row]  # all at the epsilon and the reports of the best

    @property
    def next_finer(self) -> Row | None:
        finer = (row for row in self.rows if row.grid.resolution > self.best.grid.resolution)
        return next((row for row in finer if row.is_choice), None)


def shows_hot_spots(plan: Plan) -> bool:
    share = plan.detectable_share
    return share is not None and share <= min(MAX_CONTRAST / plan.protocol.size, MAX_HOT_SPOT)


def reports_for_hot_spots(plan: Plan) -> int | None:
    """The fewest reports, to two digits, with which the plan would show hot spots."""
    counts = [digits * 10**power for power in range(len(str(MAX_COUNT)) - 2) for digits in range(10, 100)]
    at = bisect_left(counts, True, key=lambda count: shows_hot_spots(replace(plan, reports=count)))
    return counts[at] if at < len(counts) else None


def grids(cover: Cover, resolution: int | None = None) -> list[Grid]:
    """The resolutions that give a map, from a handful of cells to the limit; or just the one asked for."""
    if resolution is not None:
        grid = _grid(cover, resolution)
        if grid.size - 1 > MAX_MAP_CELLS:
            raise cover.too_many(resolution, f"about {grid.size - 1:,}")
        return [grid]
    found: list[Grid] = []
    for candidate in RESOLUTIONS:
        if cover.area_km2 > MAX_MAP_CELLS * cover.cell_area_km2(candidate):
            break  # by area alone, which spares measuring the outline
        grid = _grid(cover, candidate)
        if grid.size - 1 > MAX_MAP_CELLS:
            break
        found.append(grid)
    return [grid for grid in found if grid.size > _FEWEST_CELLS] or found[-1:]


def plan_map(
    candidates: Sequence[Grid],
    design: Design,
    epsilon: float | None,
    reports: int | None,
    target: float | None,
) -> MapPlan:
    """The finest grid that shows hot spots and meets the target. `design` has no alphabets yet."""
    designs = {grid: replace(design, alphabets=(stand_in_alphabet(grid.size),)) for grid in candidates}
    finest_first = list(reversed(candidates))
    if target is not None and (epsilon is None or reports is None):
        # The error will equal the target, and a hot spot needs over twice that: spare the searches.
        hopeful = [grid for grid in finest_first if 2 * target <= MAX_CONTRAST / grid.size]
        finest_first = hopeful or finest_first[-1:]
    tried = []
    for grid in finest_first:
        tried.append(Row(grid, solve(designs[grid], epsilon, reports, target), is_choice=True))
        if tried[-1].plan.meets_target and shows_hot_spots(tried[-1].plan):
            break
    best = tried[-1]
    if not best.plan.meets_target:
        # Out of reach: recommend the grid that would suit the reports which do reach it.
        reached = (
            row for row in tried if shows_hot_spots(replace(row.plan, reports=row.plan.required_reports))
        )
        best = next(reached, best)
    return MapPlan(best, [row for grid in candidates for row in _compare(grid, designs[grid], best.plan)])


def _grid(cover: Cover, resolution: int) -> Grid:
    estimate = cover.estimate(resolution)
    cells = (
        cover.cells_up_to(resolution, 2 * _MOST_CELLS_COUNTED) if estimate <= _MOST_CELLS_COUNTED else None
    )
    width = math.sqrt(2 * cover.cell_area_km2(resolution) / math.sqrt(3))
    return Grid(resolution, (estimate if cells is None else len(cells)) + 1, cells is None, width)


def _compare(grid: Grid, design: Design, best: Plan) -> Iterator[Row]:
    epsilon = None if design.has_coins else best.protocol.epsilon
    choice = solve(design, epsilon, best.reports, best.target_se)
    chosen = choice.protocol.mechanism.name
    is_open = design.options.get("mechanism", "auto") == "auto" and not design.has_coins
    for name in _COMPARED if is_open else (chosen,):
        if name == chosen:
            yield Row(grid, choice, is_choice=True)
            continue
        rival = replace(design, options={**design.options, "mechanism": name})
        try:
            yield Row(grid, solve(rival, epsilon, best.reports, best.target_se), is_choice=False)
        except InvalidInput:
            continue  # it cannot be memoized, or epsilon is past its limit
