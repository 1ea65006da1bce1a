"""The errors that geoldp raises on purpose. Each message names the cause, and says what to do."""


class GeoldpError(Exception):
    """The base of every error that geoldp raises on purpose."""


class InvalidInput(GeoldpError, ValueError):
    """An argument or a file was refused, and nothing was changed."""


class WrongOptions(InvalidInput):
    """Options that do not go together. A command then exits with 2, as for any wrong command line."""


class BudgetExhausted(GeoldpError):
    """The report would take the device past a privacy budget. Nothing was spent."""


class DamagedState(GeoldpError):
    """A device's state file cannot be trusted, so no report can be made from it."""


class GeoldpWarning(UserWarning):
    """Something that a command would print as a warning, such as reports that were rejected."""
