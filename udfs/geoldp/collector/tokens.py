"""Tells the shuffler who sent a request, from a signed JSON Web Token."""

import hashlib
import json
import logging
import re
import time
from pathlib import Path
from typing import Any

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from jwt.algorithms import ECAlgorithm, OKPAlgorithm, RSAAlgorithm

from geoldp.device.errors import InvalidInput

RELOAD_SECONDS = 5
MIN_SECRET_BYTES = 32
_PEM = re.compile(rb"-----BEGIN PUBLIC KEY-----.*?-----END PUBLIC KEY-----", re.DOTALL)

log = logging.getLogger("geoldp.collector")


class Tokens:
    def __init__(self, path: Path, audience: str | None, issuer: str | None) -> None:
        self._path, self._audience, self._issuer = path, audience, issuer
        self._content = _read(path)
        self._keys = _keys_in(self._content, path)
        self._read_at = time.monotonic()

    def sender(self, authorization: bytes) -> str | None:
        """A name for the token's subject that is the same for all of its tokens, and on every instance."""
        scheme, _, token = authorization.partition(b" ")
        if scheme.lower() != b"bearer" or not (claims := self._verified(token.strip())):
            return None
        # Hashed, so that an account's name or address does not lie in the inbox in the clear.
        return hashlib.sha256(json.dumps([claims.get("iss"), claims["sub"]]).encode()).hexdigest()[:32]

    def _verified(self, token: bytes) -> dict[str, Any] | None:
        self._reload()
        try:
            key_id = jwt.get_unverified_header(token).get("kid")
        except (jwt.PyJWTError, RecursionError):
            return None
        for key in self._keys:
            if key_id is not None and key.key_id not in (None, key_id):
                continue
            try:
                # The key fixes the algorithm, never the token. A token for some audience fails unless
                # that audience is ours, since a provider may sign other apps' tokens with the same keys.
                claims = jwt.decode(
                    token,
                    key,
                    [key.algorithm_name],
                    {"require": ["exp", "sub"], "verify_iat": False},
                    audience=self._audience,
                    issuer=self._issuer,
                )
            except jwt.PyJWTError:
                continue
            return claims if claims["sub"] else None
        return None

    def _reload(self) -> None:
        """Providers rotate their keys, and a restart for each rotation would flush small files."""
        if time.monotonic() < self._read_at + RELOAD_SECONDS:
            return
        self._read_at, known, self._content = time.monotonic(), self._content, b""
        try:
            self._content = _read(self._path)
            if self._content != known:
                self._keys = _keys_in(self._content, self._path)
        except InvalidInput as error:
            if self._content != known:
                log.error("%s The keys that were read before stay in use.", error)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"The key file {path} cannot be read: {error.strerror}.") from None


def _keys_in(content: bytes, path: Path) -> list[jwt.PyJWK]:
    """No message quotes the file, which may hold a secret."""
    faults = ValueError, TypeError, AttributeError, KeyError, NotImplementedError, UnsupportedAlgorithm
    try:
        found = [_as_jwk(block) for block in _PEM.findall(content)]
        if not found:
            document = json.loads(content)
            found = [key for key in document.get("keys", [document]) if key.get("use", "sig") == "sig"]
        keys = jwt.PyJWKSet(found).keys
    except (*faults, jwt.PyJWTError):
        raise InvalidInput(
            f"The key file {path} must hold a JSON Web Key Set, or PEM blocks that start with "
            "BEGIN PUBLIC KEY."
        ) from None
    if any("d" in key for key in found):
        raise InvalidInput(f"The key file {path} holds a private key. Give the public one.")
    if any(isinstance(key.key, bytes) and len(key.key) < MIN_SECRET_BYTES for key in keys):
        raise InvalidInput(f"A secret in {path} could be guessed. Use at least {MIN_SECRET_BYTES} bytes.")
    return keys


def _as_jwk(pem: bytes) -> dict[str, Any]:
    key = load_pem_public_key(pem)
    if isinstance(key, rsa.RSAPublicKey):
        return RSAAlgorithm.to_jwk(key, as_dict=True)
    if isinstance(key, ec.EllipticCurvePublicKey):
        return ECAlgorithm.to_jwk(key, as_dict=True)
    if isinstance(key, ed25519.Ed25519PublicKey):
        return OKPAlgorithm.to_jwk(key, as_dict=True)
    raise ValueError("not a signing key")
