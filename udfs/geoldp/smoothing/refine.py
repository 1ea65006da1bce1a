"""The next version of a map alphabet: busy cells split into their children, and quiet ones stay whole."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import h3
import numpy as np

from geoldp.device.errors import InvalidInput
from geoldp.device.protocol import Protocol
from geoldp.project import Project
from geoldp.results.support import read_support
from geoldp.smoothing.estimates import Estimates
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.smooth import smooth

# Each child gets as much noise as its parent had. A cell splits when it expects this many standard errors.
_SPLIT_AT_STANDARD_ERRORS = 1.0
_SEEN_AT_STANDARD_ERRORS = 1.96


@dataclass(frozen=True)
class NextRound:
    reports: int
    rare_variance: float  # what one report adds to an empty cell's variance
    finest_resolution: int
    max_cells: int

    @property
    def least_share(self) -> float:
        """Where noise is next to none, a cell must still expect a report for each child."""
        standard_error = np.sqrt(self.reports * self.rare_variance)
        return float(max(_SPLIT_AT_STANDARD_ERRORS * standard_error, 7) / self.reports)


@dataclass(frozen=True)
class Refinement:
    hexagons: list[str]
    n_split: int  # of the old alphabet's cells
    is_capped: bool


def refine(cells: Sequence[str], estimates: Estimates, next_round: NextRound) -> Refinement:
    """Splits the busiest cells first. Children take their parent's place, and divide its share."""
    shares = smooth(Geography.of(cells), estimates) / estimates.total
    # Smoothing fills cells in from their neighbours. A split also needs the cell's own reports.
    is_seen = estimates.counts > _SEEN_AT_STANDARD_ERRORS * np.sqrt(estimates.variance_constant)
    queue = [(-shares[i], cell) for i, cell in enumerate(cells[:-1]) if is_seen[i]]
    heapq.heapify(queue)
    densities = {cell: shares[i] / h3.cell_area(cell) for i, cell in enumerate(cells[:-1])}
    children: dict[str, list[str]] = {}
    size, is_capped = len(cells), False
    while queue and -queue[0][0] >= next_round.least_share:
        minus_share, cell = heapq.heappop(queue)
        if h3.get_resolution(cell) >= next_round.finest_resolution:
            continue
        parts = sorted(h3.cell_to_children(cell))
        size += len(parts) - 1
        if is_capped := size > next_round.max_cells:
            break
        children[cell] = parts
        weights = np.array([_density_around(part, densities) for part in parts])
        for part, weight in zip(parts, weights / weights.sum(), strict=True):
            heapq.heappush(queue, (minus_share * weight, part))

    def leaves(cell: str) -> list[str]:
        return [leaf for part in children[cell] for leaf in leaves(part)] if cell in children else [cell]

    hexagons = [leaf for cell in cells[:-1] for leaf in leaves(cell)]
    return Refinement(hexagons, len(children.keys() & set(cells)), is_capped)


def _density_around(cell: str, densities: Mapping[str, float]) -> float:
    """A guess from the old cells under this one and beside it: a child facing a busy neighbour gets more."""
    found = []
    for near in h3.grid_disk(cell, 1):
        lineage = (h3.cell_to_parent(near, level) for level in range(h3.get_resolution(near), -1, -1))
        found += [densities[old] for old in lineage if old in densities]
    # The mean of roots lets an empty neighbour count without emptying the child. Its power is twice the
    # roots', since the old cells' averages flatten the slope between them.
    return float(np.mean(np.cbrt(found)) ** 6)


def read_pooled_estimates(project: Project, protocol: Protocol, since: date | None) -> Estimates:
    """The protocol's published periods as one, in reports. A product's other parts are summed out."""
    support = read_support(project.published, protocol, since)
    joint = Estimates.of_fresh_reports(support.counts, support.n_reports, protocol.p, protocol.q)
    joint = _with_repeated_noise(joint, protocol, support.n_cap_periods)
    by_part = joint.counts.reshape([alphabet.size for alphabet in protocol.alphabets])
    by_cell = np.moveaxis(by_part, map_position(protocol), 0)
    by_cell = by_cell.reshape(len(by_cell), -1)
    return replace(
        joint, counts=by_cell.sum(axis=1), variance_constant=joint.variance_constant * by_cell.shape[1]
    )


def _with_repeated_noise(fresh: Estimates, protocol: Protocol, n_cap_periods: int) -> Estimates:
    """A stored answer's noise comes again with each report of it, so pooling does not average it away."""
    if protocol.memo_epsilon is None or protocol.max_reports is None:
        return fresh
    memo = replace(protocol.mechanism, epsilon=protocol.memo_epsilon)
    stored = Estimates.of_fresh_reports([], int(fresh.total), memo.p, memo.q)
    repeats = min(protocol.max_reports * n_cap_periods, fresh.total) - 1
    return replace(
        fresh,
        variance_constant=fresh.variance_constant + repeats * stored.variance_constant,
        variance_linear=fresh.variance_linear + repeats * stored.variance_linear,
    )


def map_position(protocol: Protocol) -> int:
    positions = [i for i, alphabet in enumerate(protocol.alphabets) if alphabet.kind == "h3"]
    if len(positions) != 1:
        raise InvalidInput(
            f"Protocol {protocol.id} has {len(positions) or 'no'} map alphabets. Refining needs exactly one."
        )
    return positions[0]
