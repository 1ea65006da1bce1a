"""Maps and surveys under local differential privacy."""

from geoldp.device.alphabet import Alphabet
from geoldp.device.device import Device
from geoldp.device.errors import BudgetExhausted, DamagedState, GeoldpError, InvalidInput
from geoldp.device.protocol import Protocol

__all__ = ["Alphabet", "BudgetExhausted", "DamagedState", "Device", "GeoldpError", "InvalidInput", "Protocol"]
