"""`check-client` on the TypeScript samplers. Seeded: a run flags a correct one with chance 0.001 at most."""

import pytest

from geoldp.device.mechanisms import MECHANISMS
from geoldp.project.seeds.store import add_alphabets, add_protocols
from support.audit import survey
from support.authoring import Author
from support.node import TOOLS, run


def launched(folder, protocol, seeds, rows):
    author = Author(folder)
    add_alphabets(author.project, protocol.alphabets)
    add_protocols(author.project, [protocol])
    file = author.project.protocol_file(protocol.id)
    for number, seed in enumerate(seeds):
        reports = run("node", "--import", TOOLS / "seeded.js", TOOLS / "launch.js", file, rows, SEED=seed)
        (folder / f"{number}.csv").write_text(reports)
    return author


@pytest.mark.parametrize(
    ("size", "options"),
    [
        *((40, {"mechanism": name}) for name in MECHANISMS),
        *((40, {"mechanism": name, "memo_epsilon": 4}) for name in ("grr", "oue")),
        (5000, {"mechanism": "pgr"}),
        (2, {"single_bit": True}),
        (8, {"max_ticks": 3}),
    ],
    ids=str,
)
def test_every_mechanism_passes(tmp_path, size, options):
    author = launched(tmp_path, survey(size, epsilon=2, **options), ["one", "two"], 10_000)
    output = author.run("check-client 0.csv 1.csv --protocol test")
    assert "PASS" in output and "Not tested" not in output


def test_a_constant_seed_is_caught(tmp_path):
    author = launched(tmp_path, survey(40, epsilon=2), ["same", "same"], 5000)
    assert "PASS" in author.run("check-client 0.csv --protocol test")
    assert "constant seed" in author.refused("check-client 0.csv 1.csv --protocol test")
