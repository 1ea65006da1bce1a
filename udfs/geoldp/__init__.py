"""Maps and surveys under local differential privacy."""

from importlib import import_module
from typing import TYPE_CHECKING

from geoldp.device.errors import BudgetExhausted, DamagedState, GeoldpError, GeoldpWarning, InvalidInput

if TYPE_CHECKING:
    from geoldp.api.estimates import estimate as estimate
    from geoldp.api.results import Results as Results
    from geoldp.device.alphabet import Alphabet as Alphabet
    from geoldp.device.device import Device as Device
    from geoldp.device.outbox import Outbox as Outbox
    from geoldp.device.protocol import Protocol as Protocol
    from geoldp.device.upload import Endpoint as Endpoint
    from geoldp.device.upload import UploadFailed as UploadFailed

# Each is imported when it is first used, so that a command pays only for what it needs.
_MODULES = {
    "Alphabet": "device.alphabet",
    "Device": "device.device",
    "Endpoint": "device.upload",
    "Outbox": "device.outbox",
    "Protocol": "device.protocol",
    "Results": "api.results",
    "UploadFailed": "device.upload",
    "estimate": "api.estimates",
}
__all__ = ["BudgetExhausted", "DamagedState", "GeoldpError", "GeoldpWarning", "InvalidInput", *_MODULES]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'geoldp' has no attribute {name!r}")
    return getattr(import_module(f"geoldp.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
