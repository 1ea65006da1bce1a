"""Maps and surveys under local differential privacy."""

from geoldp.device.alphabet import Alphabet
from geoldp.device.device import Device
from geoldp.device.errors import BudgetExhausted, DamagedState, GeoldpError, InvalidInput
from geoldp.device.outbox import Outbox
from geoldp.device.protocol import Protocol
from geoldp.device.upload import Endpoint, UploadFailed

__all__ = [
    "Alphabet",
    "BudgetExhausted",
    "DamagedState",
    "Device",
    "Endpoint",
    "GeoldpError",
    "InvalidInput",
    "Outbox",
    "Protocol",
    "UploadFailed",
]
