"""The protocol file: the one JSON document that a device needs."""

import json
from collections.abc import Mapping, Sequence

from geoldp.device.alphabet import Alphabet
from geoldp.device.checks import shown
from geoldp.device.errors import InvalidInput
from geoldp.device.fingerprint import HASHED_PARAMETERS

FORMAT_VERSION = 1
_ROW_FIELDS = ("protocol_id", "fingerprint", *HASHED_PARAMETERS)


def dumps(row: Mapping[str, str], alphabets: Sequence[Alphabet]) -> str:
    document = {
        "format_version": FORMAT_VERSION,
        **{name: row[name] for name in _ROW_FIELDS if row[name]},
        "alphabets": [{"alphabet_id": alphabet.id, "cells": alphabet.cells} for alphabet in alphabets],
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def loads(content: str | bytes) -> tuple[dict[str, str], list[Alphabet]]:
    """The protocol's row and its alphabets. The row's values are still to be checked."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"This is not a protocol file, since it is not JSON: {error}.") from None
    if not isinstance(document, dict) or "format_version" not in document:
        raise InvalidInput("This is not a protocol file: it has no format_version.")
    version = document.pop("format_version")
    if type(version) is not int or version != FORMAT_VERSION:
        raise InvalidInput(
            f"format_version is {shown(version)}, and this geoldp reads {FORMAT_VERSION}. Upgrade geoldp."
        )
    parts = document.pop("alphabets", None)
    if not isinstance(parts, list) or not all(map(_is_alphabet, parts)):
        raise InvalidInput(
            "alphabets must be a list of objects, each with an alphabet_id and a list of cells."
        )
    # An unknown field could be a privacy rule, which must never be ignored.
    if unknown := sorted(set(document) - set(_ROW_FIELDS)):
        raise InvalidInput(f"A protocol file has no field {shown(unknown[0])}. Restore the original file.")
    return document, [Alphabet(part["alphabet_id"], part["cells"]) for part in parts]


def _is_alphabet(part: object) -> bool:
    return (
        isinstance(part, dict) and set(part) == {"alphabet_id", "cells"} and isinstance(part["cells"], list)
    )
