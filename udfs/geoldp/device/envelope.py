"""The envelope of a shuffled protocol: one randomized value, sealed for the analyst with HPKE (RFC 9180).

Every envelope has the same length, and opens only under the protocol and the period that it was made for.
"""

import re
from collections.abc import Iterable
from datetime import date

from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey

from geoldp.device.errors import InvalidInput

SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)
VALUE_BYTES = 4
ENVELOPE_BYTES = 32 + VALUE_BYTES + 16  # the sender's one-time key, the value and the tag


def label(protocol_id: str, fingerprint: str, report_date: date) -> bytes:
    """HPKE's `info`."""
    return f"geoldp-envelope-v1\n{protocol_id}\n{fingerprint}\n{report_date.isoformat()}".encode()


def seal(values: Iterable[int], public_key: str, info: bytes) -> list[str]:
    key = X25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    return [SUITE.encrypt(value.to_bytes(VALUE_BYTES), key, info).hex() for value in values]


def check_public_key(text: object) -> None:
    """The message never quotes the text, in case someone has pasted a private key."""
    if not isinstance(text, str) or not re.fullmatch("[0-9a-f]{64}", text):
        raise InvalidInput("public_key must be an X25519 public key, as 64 lower-case hex digits.")
    try:
        seal([0], text, b"")
    except ValueError:
        raise InvalidInput(
            "public_key is a weak point that would hide nothing. Use `geoldp keygen`."
        ) from None
