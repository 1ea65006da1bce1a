"""Counts each address's requests in the current minute, in a fixed amount of memory that holds no address."""

import ipaddress
import secrets
import time
from array import array

DEFAULT_LIMIT = 600
N_COUNTERS = 2**18  # Addresses share them by a hash, whose salt changes each minute.


class RateLimit:
    def __init__(self, limit: int | None) -> None:
        """With no limit given, this machine is exempt: it may be a proxy that stands for every device."""
        self._limit = DEFAULT_LIMIT if limit is None else limit
        self._exempt = {"127.0.0.1", "::1", "::ffff:127.0.0.1", ""} if limit is None else set()
        self._start_minute(time.monotonic())

    def charge(self, address: str, n_requests: int = 1) -> int:
        """The seconds that this address must wait, or 0 if it was within its limit."""
        if address in self._exempt or self._limit == 0:
            return 0
        now = time.monotonic()
        if now >= self._minute_end:
            self._start_minute(now)
        place = hash(self._salt + _subscriber(address)) % N_COUNTERS
        if self._counts[place] >= self._limit:
            return int(self._minute_end - now) + 1
        self._counts[place] += n_requests
        return 0

    def _start_minute(self, now: float) -> None:
        self._minute_end = now + 60
        self._salt = secrets.token_hex(16)
        self._counts = array("Q", bytes(8 * N_COUNTERS))


def _subscriber(address: str) -> str:
    """Over IPv6, one subscriber has a whole /64 to choose from."""
    if ":" not in address:
        return address
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
