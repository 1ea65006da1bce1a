"""The protocols that the other cases name, and their fingerprints."""

import hashlib
import json

import h3
import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from geoldp import Alphabet, Protocol
from geoldp.device.crowd import Crowd
from geoldp.device.districts import shape_text
from geoldp.device.fingerprint import HASHED_PARAMETERS

# Anyone can compute this key, so it protects nothing.
PRIVATE_KEY = X25519PrivateKey.from_private_bytes(hashlib.sha256(b"geoldp test vectors").digest())
CROWD = Crowd(100_000, 1, 1e-6, 2.75, 6.21, 28.9, PRIVATE_KEY.public_key().public_bytes_raw().hex())


def shape(*rings):
    """From open rings of (lon, lat) in degrees."""
    return shape_text(np.rint(np.array([*ring, ring[0]]) * 1e7).astype(np.int64) for ring in rings)


def box(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north)]


DISTRICTS = Alphabet.from_districts(
    "districts",
    {
        "Ring": shape(box(0, 0, 3, 3), box(1, 1, 2, 2)),
        "Enclave": shape(box(1, 1, 2, 1.5)),
        "\u00cele": shape(box(3, 0, 4, 3), box(-11, -11, -10, -10)),
        "Overlap": shape(box(2, 2, 5, 5)),
        "Date line": shape(box(179, 10, 180, 11), box(-180, 10, -179, 11)),
        "Pole": shape(box(0, 89, 5, 90)),
        "Above": shape([(170, -80), (176, -74.0000001), (170, -74)]),
        "Below": shape([(170, -80), (176, -80), (176, -74.0000001)]),
        "8828308281fffff": shape([(20, 1), (21, 0), (22, 1), (21, 2)]),
    },
)

# Children do not tile their parent: this point is in one coarse cell, and its fine cell's parent is another.
ON_A_SEAM = (40.683, -74.195)
_FINE = h3.latlng_to_cell(40.758, -73.9855, 9)
SEAM_CELLS = [h3.cell_to_parent(h3.latlng_to_cell(*ON_A_SEAM, 9), 7), h3.latlng_to_cell(*ON_A_SEAM, 7)]
MIXED = Alphabet.from_h3("mixed", [*SEAM_CELLS, _FINE, "85080003fffffff"])
MODES = Alphabet.from_labels("modes", ["walk", "bike", "bus", "7"])
YES_NO = Alphabet.from_labels("no_yes", ["no", "yes"])
EXTREMES = Alphabet.from_edges("extremes", [-1.5e21, 0, 1e-7, 0.1])
MANY = Alphabet.from_labels("many", [f"n{i}" for i in range(17)])

_RULES = {"sample_rate": 0.25, "budget": 40.5, "budget_days": 30, "max_reports": 2, "report_period": "month"}
_SHUFFLED = {"epsilon": 8.09, "crowd": CROWD}
PROTOCOLS = {
    id: Protocol.create(id, alphabets, **options)
    for id, alphabets, options in [
        # No protocol can set every parameter, so each of these sets all that can stand together.
        ("all_subset", [MODES], {"mechanism": "subset", "epsilon": 0.5, **_RULES}),
        ("all_pgr", [MIXED], {"mechanism": "pgr", "epsilon": 1, **_RULES}),
        ("all_single_bit", [YES_NO], {"single_bit": True, "epsilon": 1, **_RULES}),
        ("all_ticks", [MODES], {"max_ticks": 2, "epsilon": 3, **_RULES}),
        ("all_memo", [EXTREMES], {"mechanism": "oue", "epsilon": 1, "memo_epsilon": 4, **_RULES}),
        ("all_shuffled", [MODES], _SHUFFLED | _RULES | {"max_reports": 1, "report_period": "week"}),
        ("districts", [DISTRICTS], {"mechanism": "grr", "epsilon": 2}),
        ("flows", [DISTRICTS, DISTRICTS, MODES], {"mechanism": "pgr", "epsilon": 2}),
        ("shuffled_day", [MANY], _SHUFFLED | {"report_period": "day"}),
        ("shuffled_week", [DISTRICTS], _SHUFFLED | {"report_period": "week"}),
    ]
}


def document(id):
    return json.loads(PROTOCOLS[id].to_json())


def sha256(text):
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def hashed_text(file):
    """As docs/reference/porting.md gives it, for a file that need not be valid."""
    lines = [f"{name}={file[name]}" for name in HASHED_PARAMETERS if file.get(name)]
    for part in file["alphabets"]:
        shapes = ["", *part["shapes"]] if part.get("shapes") else []
        lines.append("alphabet=" + sha256("\n".join(map(str, [*part["cells"], *shapes]))))
    return "\n".join(["geoldp-protocol-v1", *lines])


def signed(file):
    """With the fingerprint that its content gives, so that only another rule can refuse it."""
    return file | {"fingerprint": "v1-" + sha256(hashed_text(file))[:16]}


def fingerprints():
    for id in PROTOCOLS:
        file = document(id)
        yield {"protocol": file, "text": hashed_text(file), "fingerprint": signed(file)["fingerprint"]}
