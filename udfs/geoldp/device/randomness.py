"""Exact samplers on a stream of random bytes. Mechanisms draw through `below` and `bernoulli` only."""

import hashlib
import operator
import os
from abc import ABC, abstractmethod
from builtins import bytes as Bytes
from fractions import Fraction

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from geoldp.device.errors import InvalidInput

MAX_BOUND = 2**56
# Setting up a cipher costs about as much as this many bytes from the system.
_CIPHER_PAYS_FROM = 4096
# Coins are tossed in blocks that stay in the processor's cache.
_BLOCK = 2**17


class RandomSource(ABC):
    @staticmethod
    def secure() -> "RandomSource":
        """The source for real reports."""
        return _SecureSource()

    @staticmethod
    def seeded(*material: int | str | Bytes) -> "RandomSource":
        """A repeatable source, for simulation only: whoever knows the seed can undo the noise."""
        return _SeededSource(material)

    @abstractmethod
    def bytes(self, n: int) -> Bytes:
        """n uniform bytes."""

    def below(self, bound: int | NDArray[np.int64], n: int) -> NDArray[np.int64]:
        """n uniform integers in [0, bound), with one bound for all or one for each."""
        if isinstance(bound, np.ndarray):
            least, most = int(bound.min(initial=1)), int(bound.max(initial=1))
        else:
            least = most = operator.index(bound)
        if least < 1 or most > MAX_BOUND:
            raise InvalidInput(f"A bound must lie in [1, 2^56], not {least if least < 1 else most}.")
        width = 2 if most <= 2**8 else 4 if most <= 2**24 else 8
        word = np.dtype(f"<u{width}")
        limit = np.asarray(bound, dtype=word)
        # Every result owns equally many words. The words left over are drawn again, so there is no bias.
        words = np.frombuffer(self.bytes(width * n), word)
        drawn: NDArray[np.integer] = words // ((256**width - 1) // limit)
        again = (drawn >= limit).nonzero()[0]
        if again.size:
            drawn[again] = self.below(bound[again] if isinstance(bound, np.ndarray) else bound, again.size)
        return drawn.astype(np.int64)

    def bernoulli(self, probability: Fraction | float, n: int) -> NDArray[np.bool_]:
        """n booleans, each true with exactly this probability.

        A uniform number in [0, 1) is compared with the probability one base-256 digit at a time,
        so nothing is rounded, and all but one draw in 256 cost a single byte.
        """
        numerator, denominator = probability.as_integer_ratio()
        if not 0 <= numerator <= denominator:
            raise InvalidInput(f"A probability must lie in [0, 1], not {probability}.")
        if numerator in (0, denominator):
            return np.full(n, numerator > 0)
        return self._less_than(numerator, denominator, n)

    def _less_than(self, numerator: int, denominator: int, n: int) -> NDArray[np.bool_]:
        digit, remainder = divmod(256 * numerator, denominator)
        result = np.empty(n, np.bool_)
        ties = []
        for start in range(0, n, _BLOCK):
            drawn = np.frombuffer(self.bytes(min(_BLOCK, n - start)), np.uint8)
            np.less(drawn, digit, out=result[start : start + _BLOCK])
            if remainder and (tied := (drawn == digit).nonzero()[0]).size:
                ties.append(tied + start)
        if ties:
            tied = np.concatenate(ties)
            result[tied] = self._less_than(remainder, denominator, tied.size)
        return result


class _SecureSource(RandomSource):
    """Keeps no state, so a fork, a thread or a pickle has nothing to share or repeat."""

    def bytes(self, n: int) -> Bytes:
        return os.urandom(n) if n < _CIPHER_PAYS_FROM else _key_stream(os.urandom(32), n)


class _SeededSource(RandomSource):
    def __init__(self, material: tuple[int | str | Bytes, ...]) -> None:
        parts = [part if isinstance(part, str | Bytes) else operator.index(part) for part in material]
        self._seed = hashlib.sha256(ascii(parts).encode()).digest()
        self._calls = 0

    def bytes(self, n: int) -> Bytes:
        self._calls += 1
        stream = hashlib.shake_256(self._seed + self._calls.to_bytes(8, "little"))
        return stream.digest(n) if n < _CIPHER_PAYS_FROM else _key_stream(stream.digest(32), n)


def _key_stream(key: Bytes, n: int) -> Bytes:
    """AES-256 in counter mode. Each key is used once, so the counter may start at zero."""
    return Cipher(algorithms.AES(key), modes.CTR(Bytes(16))).encryptor().update(Bytes(n))
