"""Linear algebra on a block-tridiagonal matrix, which a map's is once neighbours are listed close together.

Sparse solvers give solutions but not the diagonal of the inverse, which the fit needs at every step.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpotrf, dtrtri
from threadpoolctl import ThreadpoolController

from geoldp.smoothing.estimates import Floats

# Below the first size a block costs only its calls. The second bounds time and memory on any alphabet.
_SMALLEST_BLOCK = 32
_LARGEST_BLOCK = 400
_LARGEST_DENSE_LINKS = 64
# Threads slow matrices this small down, and their number would change the rounding.
THREADS = ThreadpoolController()


def split_into_blocks(links: sparse.csr_array) -> tuple[list[slice], sparse.csr_array]:
    """Runs of cells that link only to the runs beside them, and the links less any that reach further."""
    size = links.shape[0]
    pairs = links.tocoo()
    reach = np.arange(size)
    np.maximum.at(reach, pairs.row, pairs.col)
    reach = np.maximum.accumulate(reach) + 1
    edges = [0, min(size, _SMALLEST_BLOCK)]
    while (start := edges[-1]) < size:
        edges.append(
            min(size, start + int(np.clip(reach[start - 1] - start, _SMALLEST_BLOCK, _LARGEST_BLOCK)))
        )
    block = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    near = np.abs(block[pairs.row] - block[pairs.col]) <= 1
    kept = sparse.csr_array((pairs.data[near], (pairs.row[near], pairs.col[near])), shape=links.shape)
    return [slice(start, end) for start, end in pairwise(edges)], kept


@dataclass(frozen=True)
class BlockMatrix:
    """Symmetric and positive definite. `below[k]` joins block k + 1 to block k, by a few links a row."""

    whole: sparse.csr_array
    blocks: list[slice]
    diagonal: list[Floats]
    below: list[Floats | sparse.csr_array]

    @classmethod
    def of(cls, matrix: sparse.sparray, blocks: list[slice]) -> "BlockMatrix":
        whole = matrix.tocsr()
        diagonal = [whole[block, block].toarray() for block in blocks]
        below = [whole[b, a] for a, b in pairwise(blocks)]
        below = [links if min(links.shape) > _LARGEST_DENSE_LINKS else links.toarray() for links in below]
        return cls(whole, blocks, diagonal, below)

    def solve(self, added_diagonal: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """With M this matrix plus a non-negative diagonal: M^-1 columns, and the diagonal of M^-1."""
        solution = columns.copy()
        inverses: list[Floats] = []
        gains: list[Floats] = []
        for k, block in enumerate(self.blocks):
            pivot = self.diagonal[k].copy()
            if k:
                pivot -= self.below[k - 1] @ gains[-1]
                solution[block] -= gains[-1].T @ solution[self.blocks[k - 1]]
            pivot.ravel()[:: len(pivot) + 1] += added_diagonal[block]
            root, _ = dtrtri(dpotrf(pivot.T, lower=1, overwrite_a=1)[0], lower=1, overwrite_c=1)
            inverses.append(root.T @ root)
            if k < len(self.below):
                gains.append((self.below[k] @ inverses[-1]).T)

        variances = np.empty(len(solution))
        covariance = inverses[-1]
        for k, block in reversed(list(enumerate(self.blocks))):
            solution[block] = inverses[k] @ solution[block]
            if k < len(gains):
                solution[block] -= gains[k] @ solution[self.blocks[k + 1]]
                covariance = inverses[k] + gains[k] @ covariance @ gains[k].T
            variances[block] = covariance.diagonal()
        return solution, variances
