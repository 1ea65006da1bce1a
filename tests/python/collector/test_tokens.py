"""The shuffler's endpoint stores an envelope only under the sender that a valid token names."""

import json
import time

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from jwt.algorithms import ECAlgorithm, HMACAlgorithm

from geoldp import InvalidInput
from geoldp.collector import tokens
from support.collector import SEALED, SIGNING_KEY, body, in_inbox, public_pem, report, token

OTHER_KEY, SECRET = ec.generate_private_key(ec.SECP256R1()), b"s" * 32


@pytest.fixture
def verifier(tmp_path):
    def with_keys(content=None, audience=None, issuer=None):
        (tmp_path / "keys").write_bytes(public_pem() if content is None else content)
        known = tokens.Tokens(tmp_path / "keys", audience, issuer)
        return lambda text: known.sender(f"Bearer {text}".encode())

    return with_keys


def key_set(*keys):
    return json.dumps({"keys": keys}).encode()


def jwk(key, **more):
    return ECAlgorithm.to_jwk(key, as_dict=True) | more


def test_only_a_valid_token_stores_anything(serve, tmp_path):
    (tmp_path / "keys").write_bytes(public_pem())
    server = serve("--shuffler", "--token-keys", tmp_path / "keys")
    for headers in [
        {},
        {"Authorization": f"Bearer {token(OTHER_KEY)}"},
        {"Authorization": f"Basic {token()}"},
    ]:
        answer = server.post(body(SEALED), **headers)
        assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert server.post(body(report()), Authorization=f"Bearer {token()}").status == 422
    assert server.metrics()["geoldp_spool_bytes"] == 0

    for number, subject in enumerate(["a", "a", "b"]):
        envelope = SEALED | {"sealed": f"{number}" * 104, "sender": f"forged {number}"}
        assert server.post(body(envelope), Authorization=f"bearer {token(sub=subject)}").status == 204
    server.stop()
    first, second, third = sorted(in_inbox(server.inbox), key=lambda row: row["sealed"])
    assert list(first) == [*SEALED, "sender"] and first["sender"] == second["sender"] != third["sender"]


def test_a_faulty_token_names_no_sender(verifier):
    sender, (header, _, signature) = verifier(), token().split(".")
    assert sender(token(iat=time.time() + 30))
    for text in [
        *["", "a.b.c", "é", "e30.e30.", token(None, "none"), token(SECRET, "HS256")],
        f"{header}.{token(sub='other').split('.')[1]}.{signature}",
        *[token(exp=time.time() - 5), token(exp=None), token(exp=[1]), token(nbf=time.time() + 600)],
        *[token(sub=None), token(sub=""), token(sub=7), token(aud="another app")],
    ]:
        assert sender(text) is None, text


def test_the_audience_and_the_issuer_must_be_those_given(verifier):
    sender = verifier(audience="app", issuer="login")
    assert sender(token(aud=["app", "other"], iss="login"))
    for claims in [
        {"aud": "other", "iss": "login"},
        {"aud": "app", "iss": "log"},
        {"iss": "login"},
        {"aud": "app"},
    ]:
        assert sender(token(**claims)) is None


def test_each_kind_of_key_gives_a_subject_the_same_name(verifier):
    signers = {"ES256": SIGNING_KEY, "RS256": rsa.generate_private_key(65537, 2048)}
    signers["EdDSA"] = ed25519.Ed25519PrivateKey.generate()
    from_pem = verifier(b"".join(map(public_pem, signers.values())))
    names = [from_pem(token(key, algorithm)) for algorithm, key in signers.items()]
    keys = [jwk(key.public_key(), kid=name) for name, key in [("old", OTHER_KEY), ("new", SIGNING_KEY)]]
    names += [verifier(key_set(*keys))(token(headers=headers)) for headers in [None, {"kid": "new"}]]
    names += [verifier(b"\xef\xbb\xbf" + HMACAlgorithm.to_jwk(SECRET).encode())(token(SECRET, "HS256"))]
    # A release that changed this name would let a sender into one batch twice.
    assert names == ["e4fdbf9789926541c140296738ceacfa"] * 6


def test_keys_are_rotated_without_a_restart_and_a_broken_file_changes_nothing(
    verifier, tmp_path, monkeypatch
):
    sender = verifier()
    monkeypatch.setattr(tokens, "RELOAD_SECONDS", 0)
    for content in [public_pem(OTHER_KEY), b"{"]:
        (tmp_path / "keys").write_bytes(content)
        assert sender(token(OTHER_KEY)) and not sender(token())


def test_a_file_of_no_safe_key_is_refused(verifier):
    private = SIGNING_KEY.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    for content, message in [
        *((text, "must hold") for text in [b"", b"[]", b"{}", b"\xff", key_set(), key_set(1), private]),
        (key_set(jwk(SIGNING_KEY.public_key(), use="enc")), "must hold"),
        (key_set(jwk(SIGNING_KEY)), "a private key"),
        (HMACAlgorithm.to_jwk(b"short").encode(), "could be guessed"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            verifier(content)
