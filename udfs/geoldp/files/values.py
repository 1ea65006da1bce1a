"""Strict conversions of one column from `read_table`.

`where` names the file and the column. A value that cannot be read exactly raises InvalidInput with `where`,
its row (counted from 1 below the header, without empty rows) and the value. With `lenient` it is missing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from geoldp.device.errors import InvalidInput
from geoldp.files.conversions import as_index_list, as_integer, as_text, is_number, trimmed, unless_missing
from geoldp.files.dates import as_moment, year_last_formats
from geoldp.files.engine import Connection, connect, shown

_PLAIN = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+({mark}\d+)?"
_THREE_DECIMALS = r"[+-]?[1-9]\d{{0,2}}{mark}\d{{3}}"


@dataclass(frozen=True)
class _Column:
    """A column as the view `items`, with `item` and `place`."""

    connection: Connection
    kind: str
    where: str

    def convert(
        self, sql: str, expected: str, *, may_be_missing: bool = True, lenient: bool = False
    ) -> pa.ChunkedArray:
        converted = self.connection.sql(f"select {sql} from items").to_arrow_table().column(0)
        if converted.null_count and not lenient:
            given = unless_missing(as_text("item", self.kind)) if may_be_missing else "true"
            self.refuse(f"({given}) is not null and ({sql}) is null", f"is not {expected}.")
        return converted

    def first(self, condition: str) -> tuple[int, str | None] | None:
        query = f"select place, cast(item as varchar) from items where {condition} order by place limit 1"
        return self.connection.execute(query).fetchone()

    def refuse(self, condition: str, problem: str) -> None:
        if found := self.first(condition):
            value = "an empty value" if found[1] is None else shown(found[1])
            raise InvalidInput(f"{self.where}, row {found[0]}: {value} {problem}")


@contextmanager
def _open(column: pa.ChunkedArray, where: str) -> Iterator[_Column]:
    with connect() as connection:
        connection.register("given", pa.table({"item": column, "place": np.arange(1, len(column) + 1)}))
        kind = connection.execute("describe given").fetchall()[0][1]
        item = trimmed("item") if kind == "VARCHAR" else "item"
        connection.execute(f"create view items as select {item} as item, place from given")
        yield _Column(connection, kind, where)


def to_floats(
    column: pa.ChunkedArray, *, where: str, below_thousand: bool = False, lenient: bool = False
) -> NDArray[np.float64]:
    """Finite numbers, with a decimal point or comma; NaN where a value is missing.

    `below_thousand` says that 40,758 cannot be forty thousand, as with degrees.
    """
    with _open(column, where) as items:
        number = "cast(item as double)" if is_number(items.kind) else _spelled_number(items, below_thousand)
        finite = f"case when isfinite({number}) then {number} end"
        return np.array(items.convert(finite, "a number", lenient=lenient), dtype=np.float64)


def _spelled_number(items: _Column, below_thousand: bool) -> str:
    text = f"replace({as_text('item', items.kind)}, '\u2212', '-')"

    def matches(pattern: str) -> str:
        return f"regexp_full_match({text}, '{pattern}')"

    point_grouped = matches(_GROUPED.format(group="[. \u00a0\u202f]", mark=","))
    comma_grouped = matches(_GROUPED.format(group="[, \u00a0\u202f]", mark=r"\."))
    if not below_thousand:
        has_decimal_commas = items.first(
            f"contains({text}, ',') and not {comma_grouped} and ({matches(_PLAIN)} or {point_grouped})"
        )
        items.refuse(
            matches(_THREE_DECIMALS.format(mark=r"\." if has_decimal_commas else ",")),
            "is ambiguous: the mark may set off decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator.",
        )
    return rf"""try_cast(case
        when {matches(_PLAIN)} then replace({text}, ',', '.')
        when {comma_grouped} then regexp_replace({text}, '[^\d.-]', '', 'g')
        when {point_grouped} then replace(regexp_replace({text}, '[^\d,-]', '', 'g'), ',', '.')
    end as double)"""


def to_integers(column: pa.ChunkedArray, *, where: str) -> NDArray[np.int64]:
    """Whole numbers, never rounded. None may be missing."""
    with _open(column, where) as items:
        whole = as_integer("item", items.kind)
        return np.array(items.convert(whole, "a plain whole number", may_be_missing=False), dtype=np.int64)


def to_texts(column: pa.ChunkedArray, *, where: str) -> list[str | None]:
    """Trimmed text in NFC; None where a value is empty."""
    with _open(column, where) as items:
        text = f"nfc_normalize({as_text('item', items.kind)})"
        texts: list[str | None] = items.convert(text, "text").to_pylist()
        return texts


def to_index_lists(column: pa.ChunkedArray, *, where: str) -> pa.ListArray:
    """Lists of whole numbers, in their own order. None may be missing."""
    with _open(column, where) as items:
        lists, expected = as_index_list("item", items.kind), "a list of whole numbers, such as [0, 3]"
        return items.convert(lists, expected, may_be_missing=False).combine_chunks()


def to_timestamps(
    column: pa.ChunkedArray, *, where: str, date_order: str | None = None, lenient: bool = False
) -> NDArray[np.datetime64]:
    """UTC moments, to the microsecond; NaT where a value is missing."""
    with _open(column, where) as items:
        formats = year_last_formats(
            items.connection, "from items", "item", items.kind, where=where, order=date_order
        )
        expected = "a date. Write it like 2026-03-04 or 2026-03-04T18:30:00Z"
        converted = items.convert(as_moment("item", items.kind, formats), expected, lenient=lenient)
        return np.array(converted, dtype="datetime64[us]")
