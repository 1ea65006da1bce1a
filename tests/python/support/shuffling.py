"""A small shuffled protocol with a fixed key, and its inbox."""

from datetime import date

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from geoldp import Protocol
from geoldp.device import envelope
from geoldp.device.crowd import Crowd
from support.devices import LETTERS

KEY = X25519PrivateKey.from_private_bytes(bytes(range(32)))
PUBLIC_KEY = KEY.public_key().public_bytes_raw().hex()
WEEK = date(2026, 3, 2)


def shuffled(id="s", alphabets=(LETTERS,), size=5, **settings):
    """At epsilon 20 a report is nearly always true. A crowd figure equal to the local one is always true."""
    settings = {"epsilon": 20, "report_period": "week"} | settings
    epsilon = settings["epsilon"]
    crowd = Crowd(size, epsilon, 1e-6, 7 * epsilon, 31 * epsilon, 366 * epsilon, PUBLIC_KEY)
    return Protocol.create(id, alphabets, **{"crowd": crowd} | settings)


def arrivals(protocol, values, day=WEEK, prefix="sender-"):
    """What an endpoint writes when each value comes from another sender."""
    return [
        {"sender": f"{prefix}{number}", "protocol_id": protocol.id, "report_date": str(day), "sealed": sealed}
        for number, sealed in enumerate(protocol.seal(values, day))
    ]


def opened(protocol, sealed, day=WEEK):
    info = envelope.label(protocol.id, protocol.fingerprint, day)
    return int.from_bytes(envelope.SUITE.decrypt(bytes.fromhex(sealed), KEY, info))
