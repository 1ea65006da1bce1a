"""What the smoother knows of a map before any report: areas, neighbours, and each island's middle."""

from collections.abc import Sequence
from dataclasses import dataclass

import h3
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from geoldp.smoothing.blocks import THREADS, BlockMatrix, split_into_blocks
from geoldp.smoothing.estimates import Floats

# A cell says little of a neighbour that is thousands of times smaller, and has too many of them.
_WIDEST_RESOLUTION_GAP = 3
# Ties an island's mean level to the map's, so that the field's correlation reaches across the island.
_ISLAND_PRECISION = 3.0
# Beyond this, a far larger cell would make any report from a small one look impossible.
_WIDEST_AREA_RATIO = 7.0**5
_FEWEST_CELLS_WITH_A_MIDDLE = 7


@dataclass(frozen=True)
class Geography:
    """All arrays list the places in `order`, which keeps neighbours close, and leave `other` out."""

    order: NDArray[np.intp]
    area_shares: Floats
    centrality: Floats
    precision: BlockMatrix
    prior_variances: Floats

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Geography":
        """The geography of a hexagon alphabet's cells: H3 ids, then `other`."""
        # Sorted first, so that the order in which an alphabet lists its cells cannot change the map.
        by_id = np.argsort(cells[:-1])
        links = _links([cells[i] for i in by_id])
        banded = reverse_cuthill_mckee(links, symmetric_mode=True)
        order = by_id[banded]
        hexagons = [cells[i] for i in order]
        precision, variances, islands = _field(links[banded][:, banded])
        areas = np.array([_nominal_area(cell) for cell in hexagons])
        areas = np.minimum(areas, _WIDEST_AREA_RATIO * areas.min())
        return cls(order, areas / areas.sum(), _centrality(hexagons, islands), precision, variances)

    @classmethod
    def of_districts(cls, cells: Sequence[str]) -> "Geography":
        """Names, then `other`. Each is an island of one size: borders follow people more than area."""
        size = len(cells) - 1
        precision, variances, _ = _field(sparse.csr_array((size, size)))
        return cls(np.argsort(cells[:-1]), np.full(size, 1 / size), np.zeros(size), precision, variances)


def _field(links: sparse.csr_array) -> tuple[BlockMatrix, Floats, NDArray[np.intp]]:
    """The field's precision matrix, each cell's variance under it, and each cell's island."""
    blocks, links = split_into_blocks(links)
    _, islands = connected_components(links, directed=False)
    diagonal = links.sum(axis=1) + _ISLAND_PRECISION / np.bincount(islands)[islands]
    precision = BlockMatrix.of(sparse.diags_array(diagonal) - links, blocks)
    nothing = np.zeros(len(islands))
    with THREADS.limit(limits=1):
        return precision, precision.solve(nothing, nothing[:, None])[1], islands


def _nominal_area(cell: str) -> float:
    return float(7.0 ** -h3.get_resolution(cell) * (5 / 6 if h3.is_pentagon(cell) else 1))


def _links(hexagons: Sequence[str]) -> sparse.csr_array:
    """Each pair's shared border over the distance between their centres, as a multiple of equal cells'."""
    position = {cell: i for i, cell in enumerate(hexagons)}
    resolutions = [h3.get_resolution(cell) for cell in hexagons]
    in_use = sorted(set(resolutions))
    rows, columns, weights = [], [], []
    for i, (cell, own) in enumerate(zip(hexagons, resolutions, strict=True)):
        coarser = [other for other in in_use if 0 < own - other <= _WIDEST_RESOLUTION_GAP]
        for beside in h3.grid_ring(cell, 1):
            # Equal cells find each other, so each gives half. Of unequal ones only the finer finds its mate.
            found = [(beside, 0.5)]
            found += [(h3.cell_to_parent(beside, r), 2 / (1 + 7 ** ((own - r) / 2))) for r in coarser]
            for neighbour, weight in found:
                if neighbour in position:
                    rows.append(i)
                    columns.append(position[neighbour])
                    weights.append(weight)
    one_way = sparse.csr_array((weights, (rows, columns)), shape=(len(hexagons),) * 2, dtype=float)
    return one_way + one_way.T


def _centrality(hexagons: Sequence[str], islands: NDArray[np.intp]) -> Floats:
    """How near each cell is to the middle of its island, standardized within the island."""
    sizes = np.bincount(islands)

    def island_mean(values: Floats) -> Floats:
        return np.asarray(np.bincount(islands, values) / sizes)[islands]

    # Points in space have no seam at the antimeridian or the poles.
    lats, lons = np.radians([h3.cell_to_latlng(cell) for cell in hexagons]).T
    axes = (np.cos(lats) * np.cos(lons), np.cos(lats) * np.sin(lons), np.sin(lats))
    distances = np.sqrt(sum((axis - island_mean(axis)) ** 2 for axis in axes))
    nearness = island_mean(distances) - distances
    # The second term keeps a ring, whose cells are all equally far out, from magnifying rounding.
    spread = np.maximum(np.sqrt(island_mean(nearness**2)), 0.2 * island_mean(distances))
    has_middle = sizes[islands] >= _FEWEST_CELLS_WITH_A_MIDDLE
    return np.asarray(np.divide(nearness, spread, out=np.zeros(len(hexagons)), where=has_middle))
