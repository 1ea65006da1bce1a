"""Several alphabets asked as one question. Their product is row-major: the last part varies fastest."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoldp.device.alphabet import MAX_CELLS, Alphabet
from geoldp.device.errors import InvalidInput

MAX_PARTS = 4


def check_parts(alphabets: Alphabet | Sequence[Alphabet]) -> tuple[Alphabet, ...]:
    parts = tuple(alphabets) if isinstance(alphabets, Sequence) else (alphabets,)
    if not all(isinstance(part, Alphabet) for part in parts):
        raise InvalidInput("alphabets must be a sequence of Alphabet objects.")
    if not 1 <= len(parts) <= MAX_PARTS:
        raise InvalidInput(f"A protocol takes 1 to {MAX_PARTS} alphabets, not {len(parts)}.")
    if product_size(parts) > MAX_CELLS:
        raise InvalidInput(
            f"The product of {' x '.join(f'{part.id} ({part.size:,})' for part in parts)} has "
            f"{product_size(parts):,} cells, and the limit is {MAX_CELLS:,}. Use a coarser resolution or "
            "fewer buckets, or ask one of the columns in a protocol of its own."
        )
    names = [name.lower() for name in part_names(parts)]
    if len(set(names)) < len(names) or len(set(parts)) > len({part.id for part in parts}):
        raise InvalidInput(
            f"The parts {', '.join(part_names(parts))} cannot be told apart by name. Rename an alphabet."
        )
    return parts


def product_size(parts: Sequence[Alphabet]) -> int:
    return math.prod(part.size for part in parts)


def part_names(parts: Sequence[Alphabet]) -> tuple[str, ...]:
    """Each part's alphabet id, with _2, _3 or _4 on a repeat."""
    ids = [part.id for part in parts]
    return tuple(f"{id}_{ids[:i].count(id) + 1}" if id in ids[:i] else id for i, id in enumerate(ids))


def joint_indices(parts: Sequence[Alphabet], columns: Sequence[Any]) -> NDArray[np.int64]:
    indices = [_encode(part, column) for part, column in zip(parts, columns, strict=True)]
    if len({len(column) for column in indices}) > 1:
        counts = ", ".join(f"{len(column):,}" for column in indices)
        raise InvalidInput(f"Every part needs the same number of answers, but they have {counts}.")
    return np.asarray(np.ravel_multi_index(indices, [part.size for part in parts]), np.int64)


def _encode(part: Alphabet, column: Any) -> NDArray[np.int64]:
    # Only a tuple: a list of two could as well be two (lat, lon) points, and would be misread.
    is_pair = isinstance(column, tuple) and len(column) == 2
    if part.is_map and is_pair and not any(isinstance(item, str) for item in column):
        return part.encode_points(*column)
    if part.is_map and isinstance(column, list) and column and isinstance(column[0], tuple | list):
        raise InvalidInput(f"Give places on {part.id} as one tuple (lats, lons), or as a list of its cells.")
    return part.encode_values(column)
