"""Alphabets from what a user types or lists in a file."""

import csv
from pathlib import Path

from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import InvalidInput

_CELL_HEADERS = ("cell", "h3", "h3_cell", "h3_id", "h3_index", "h3index", "cell_id", "hex", "hex_id")
_LABEL_HEADERS = ("label", "labels", "cell")


def split_labels(text: str) -> list[str]:
    """Split at commas as CSV does, so that double quotes protect a comma inside a label."""
    try:
        return [label.strip() for label in next(csv.reader([text], skipinitialspace=True, strict=True))]
    except csv.Error as error:
        raise InvalidInput(f"--labels cannot be split at its commas ({error}). Use --labels-file.") from None


def split_numbers(option: str, text: str, example: str) -> list[float]:
    numbers = []
    for part in text.split(","):
        try:
            numbers.append(float(part))
        except ValueError:
            raise InvalidInput(
                f"{option}: {part.strip()!r} is not a number. Separate numbers by commas and write them with "
                f"a decimal point, as in {option}={example}."
            ) from None
    return numbers


def alphabet_from_file(alphabet_id: str, path: Path, column: str | None, *, is_h3: bool) -> Alphabet:
    from geoldp.files.lists import read_column, read_list  # brings in DuckDB and Arrow

    make, headers = (Alphabet.from_h3, _CELL_HEADERS) if is_h3 else (Alphabet.from_labels, _LABEL_HEADERS)
    values = read_column(path, column) if column else read_list(path, header_names=headers)
    try:
        return make(alphabet_id, values)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
