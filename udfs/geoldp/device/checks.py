"""Strict checks of arguments. Nothing is rounded, parsed or wrapped around to make it fit.

Messages reach crash reporters, so the checks that answers pass through never quote a value.
"""

import math
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoldp.device.errors import InvalidInput

MIN_EPSILON = 0.001
MAX_EPSILON = 20
# What a message says in place of a true answer.
THE_ANSWER = "The answer"


def shown(value: object) -> str:
    """A value as a message quotes it."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def check_number(name: str, value: object) -> float:
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        try:
            if math.isfinite(value):
                return float(value)
        except (OverflowError, ValueError):
            pass
    raise InvalidInput(f"{name} must be a finite number, not {shown(value)}.")


def check_integer(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InvalidInput(f"{name} must be a whole number from {low:,} to {high:,}, not {shown(value)}.")
    return int(value)


def check_epsilon(name: str, value: object) -> float:
    epsilon = check_number(name, value)
    if not MIN_EPSILON <= epsilon <= MAX_EPSILON:
        raise InvalidInput(f"{name} must lie between {MIN_EPSILON} and {MAX_EPSILON}, not {shown(value)}.")
    return epsilon


def as_list(name: str, values: Any) -> list[Any]:
    """A sequence's items. A lone value is one item, and text is never split into characters."""
    if isinstance(values, Mapping | Set):
        raise InvalidInput(f"{name} must be a sequence, not a {type(values).__name__}.")
    if hasattr(values, "__array__"):
        return list(_flat(name, values).tolist())
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def as_numbers(name: str, values: Any) -> NDArray[np.float64]:
    """A flat array of finite numbers."""
    numbers = _numeric(name, values, "iuf", (Real, Decimal), np.float64).astype(np.float64, copy=False)
    require_all(np.isfinite(numbers), f"{name} must be a finite number, not NaN or infinity")
    return numbers


def as_indices(values: Any, size: int) -> NDArray[np.int64]:
    """A flat array of indices into an alphabet of this size."""
    indices = _numeric("A cell index", values, "iu", (Integral,), np.int64)
    if indices.size and (indices.min() < 0 or indices.max() >= size):
        rule = f"A cell index must lie between 0 and {size - 1}"
        require_all((indices >= 0) & (indices < size), rule)
    return indices.astype(np.int64, copy=False)


def as_bit_rows(name: str, values: Any, size: int) -> NDArray[np.bool_]:
    """An (n, size) array of booleans."""
    rule = f"{name} must be booleans of shape (n, {size})"
    try:
        rows = np.asarray(values)
    except ValueError:
        raise InvalidInput(f"{rule}, but the rows differ in length.") from None
    if rows.dtype != np.bool_ or rows.shape[1:] != (size,):
        raise InvalidInput(f"{rule}, not {rows.dtype} of shape {rows.shape}.")
    return rows


def require_all(holds: NDArray[np.bool_], rule: str) -> None:
    if not holds.all():
        raise InvalidInput(f"{rule}{at(int(holds.argmin()), len(holds))}.")


def at(position: int, count: int) -> str:
    """Where a bad value stands, when it is one of several."""
    return f" (at position {position})" if count > 1 else ""


def _flat(name: str, values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and values.count() < values.size:
        raise InvalidInput(f"{name} is missing: the array has masked entries.")
    array: NDArray[Any] = np.atleast_1d(np.asarray(values))
    if array.ndim > 1:
        raise InvalidInput(f"{name} must come in a flat sequence, not in one of shape {array.shape}.")
    return array


def _numeric(name: str, values: Any, kinds: str, types: tuple[type, ...], dtype: type) -> NDArray[Any]:
    noun = "a number" if "f" in kinds else "an integer"
    if hasattr(values, "__array__"):
        values = _flat(name, values)
        if values.dtype.kind in kinds:
            return values  # type: ignore[no-any-return]
        if values.dtype.kind in "mM":
            raise InvalidInput(f"{name} must be {noun}, not a date or a duration.")
    # numpy would turn True into 1 and "3" into 3, so look at the items' own types first.
    items = as_list(name, values)
    wrong = {kind for kind in set(map(type, items)) if kind is bool or not issubclass(kind, types)}
    if wrong:
        position = next(i for i, item in enumerate(items) if type(item) in wrong)
        kind = type(items[position]).__name__
        raise InvalidInput(f"{name} must be {noun}, not {kind}{at(position, len(items))}.")
    try:
        return np.array(items, dtype=dtype)
    except (OverflowError, ValueError):
        raise InvalidInput(f"{name} is far out of range.") from None
