import hashlib
import json
import runpy
from itertools import product
from pathlib import Path

import pytest

from geoldp import InvalidInput, Protocol

FOLDER = Path(__file__).parents[2] / "vectors"


def cases(name):
    return json.loads((FOLDER / "v1" / f"{name}.json").read_text(encoding="utf-8"))["cases"]


def test_the_code_still_gives_the_published_vectors():
    for name, generate in runpy.run_path(FOLDER / "generate.py")["FILES"].items():
        assert json.loads(json.dumps(list(generate()))) == cases(name), name


def test_protocol_files_load_and_hash_as_documented(tmp_path):
    for case in cases("fingerprints"):
        (tmp_path / "protocol.json").write_text(json.dumps(case["protocol"]))
        protocol = Protocol.from_file(tmp_path / "protocol.json")
        assert protocol.fingerprint == "v1-" + hashlib.sha256(case["text"].encode()).hexdigest()[:16]
        assert Protocol.from_row(protocol.to_row(), protocol.alphabets) == protocol


@pytest.mark.parametrize("case", cases("invalid_protocols"), ids=lambda case: case["why"])
def test_invalid_protocol_files_are_refused(case):
    with pytest.raises(InvalidInput):
        Protocol.from_json(json.dumps(case["protocol"]))


def test_points_are_numbered_by_value():
    for case in cases("pgr"):
        vectors = product(range(case["prime"]), repeat=case["dimension"])
        assert case["points"] == [list(v) for v in vectors if next(filter(None, v), 0) == 1]
