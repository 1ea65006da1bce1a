"""Numbers as a protocol stores them. The text is what is hashed, and its exact value is what is sampled."""

from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

DERIVED_DIGITS = 12  # few enough for a spreadsheet to keep
_WORKING = Context(prec=40, rounding=ROUND_HALF_EVEN)


def plain(number: float | Decimal) -> str:
    """The shortest decimal that reads back as this number, with no exponent: 2, 0.5, 0.00001."""
    text = format(Decimal(str(number)), "f") if number else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def exact(number: float) -> Fraction:
    """The value of a number's stored text: 0.1 is one tenth, which the float is not."""
    return Fraction(str(number))


def derived(number: float | Fraction, rounding: str = ROUND_HALF_EVEN) -> float:
    """A computed number, cut to the digits that are stored."""
    return float(Context(prec=DERIVED_DIGITS, rounding=rounding).divide(*number.as_integer_ratio()))


def next_derived_below(number: float) -> float:
    return float(Context(prec=DERIVED_DIGITS).next_minus(Decimal(str(number))))


def exp_at_most(epsilon: float) -> Fraction:
    """A rational just under e^epsilon. Sampling with it can only make a report more private."""
    return Fraction(_WORKING.next_minus(_WORKING.exp(Decimal(str(epsilon)))))


def log_at_least(ratio: Fraction) -> Fraction:
    """A rational just over ln(ratio)."""
    above = _WORKING.next_plus(_WORKING.divide(ratio.numerator, ratio.denominator))
    return Fraction(_WORKING.next_plus(_WORKING.ln(above)))
