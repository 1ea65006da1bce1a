"""What an id or a label may be: text that survives a CSV, a spreadsheet, SQL and a file name."""

import re
import unicodedata

from geoldp.device.checks import shown
from geoldp.device.errors import InvalidInput

MAX_LABEL_LENGTH = 200
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")
# Controls, line and paragraph separators, lone surrogates and the byte-order mark.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff]")


def check_id(kind: str, text: object) -> str:
    """`kind` says what the id names, such as "protocol"."""
    if not isinstance(text, str) or not _ID.fullmatch(text):
        raise InvalidInput(
            f"{shown(text)} is not a valid {kind} id. Use 1 to 64 ASCII letters, digits, '_', '.' or '-', "
            "starting with a letter or a digit."
        )
    if text.lower() == "null":
        raise InvalidInput(f"{text!r} is not a valid {kind} id: dbt reads it as a missing value.")
    return text


def check_label(kind: str, text: object) -> str:
    """The label in its stored form, Unicode NFC. `kind` says what it is, such as "label" or "region"."""
    if not isinstance(text, str):
        raise InvalidInput(f"The {kind} {shown(text)} is not text.")
    label = unicodedata.normalize("NFC", str(text))
    if not label:
        fault = "is empty. Give it a name"
    elif len(label) > MAX_LABEL_LENGTH:
        fault = f"is longer than {MAX_LABEL_LENGTH} characters. Shorten it"
    elif _CONTROL.search(label):
        fault = "holds a control character. Remove it"
    elif label != label.strip():
        fault = "starts or ends with a space. Remove it"
    elif label.lower() == "null":
        fault = "would be read by dbt as a missing value. Choose another word"
    elif label[0] in "=@+-" and not _SIGNED_NUMBER.fullmatch(label):
        fault = f"starts with {label[0]!r}, so a spreadsheet would run it as a formula. Start it otherwise"
    else:
        return label
    raise InvalidInput(f"The {kind} {shown(text)} {fault}.")
