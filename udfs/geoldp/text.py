"""Numbers and tables as the commands print them."""

import unicodedata
from collections.abc import Collection, Sequence
from decimal import Decimal


def percent(share: float) -> str:
    """Three significant digits and no exponent, however small the share."""
    return f"{Decimal(f'{100 * share:.3g}'):f}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], *, left: Collection[int] = (0,)) -> list[str]:
    """Aligned lines. The columns in `left` hold words, and the others numbers."""
    widths = [max(map(_width, column)) for column in zip(header, *rows, strict=True)]

    def padded(at: int, text: str) -> str:
        padding = " " * (widths[at] - _width(text))
        return text + padding if at in left else padding + text

    return ["  ".join(padded(at, text) for at, text in enumerate(row)).rstrip() for row in (header, *rows)]


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)
