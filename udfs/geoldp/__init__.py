"""Maps and surveys under local differential privacy."""

from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import BudgetExhausted, DamagedState, GeoldpError, InvalidInput
from geoldp.device.protocol import Protocol

__all__ = ["Alphabet", "BudgetExhausted", "DamagedState", "GeoldpError", "InvalidInput", "Protocol"]
