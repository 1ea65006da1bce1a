"""The fingerprint: a hash of all that gives a report its meaning. SQL computes the same one."""

import hashlib
from collections.abc import Iterable, Mapping

HASHED_PARAMETERS = (
    "mechanism",
    "epsilon",
    "subset_size",
    "prime",
    "dimension",
    "truth_probability",
    "yes_probability",
    "yes_index",
    "max_ticks",
    "sample_rate",
    "memo_epsilon",
    "budget",
    "budget_days",
    "max_reports",
    "report_period",
)


def cells_digest(cells: Iterable[str]) -> str:
    return _sha256("\n".join(cells))


def fingerprint_text(parameters: Mapping[str, str], digests: Iterable[str]) -> str:
    """What is hashed, from the parameters as stored and the digest of each alphabet."""
    settings = [f"{name}={parameters[name]}" for name in HASHED_PARAMETERS if parameters.get(name)]
    return "\n".join(["geoldp-protocol-v1", *settings, *(f"alphabet={digest}" for digest in digests)])


def fingerprint(parameters: Mapping[str, str], digests: Iterable[str]) -> str:
    return "v1-" + _sha256(fingerprint_text(parameters, digests))[:16]


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
