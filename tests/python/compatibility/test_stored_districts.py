"""Format 2 of the protocol file, and the seeds that go with it, keep opening."""

from pathlib import Path

from geoldp import Protocol
from geoldp.project import Project
from geoldp.project.seeds.store import check_seeds, read_protocol

STORED = Project(Path(__file__).parents[2] / "formats" / "v2" / "districts")


def test_a_stored_district_protocol_finds_the_same_districts():
    protocol = Protocol.from_file(STORED.protocol_file("wards_v1"))
    assert protocol.encode([-16.5] * 5, [178.1, 178.5, 179, 180, -179]).tolist() == [1, 2, 0, 0, 2]


def test_stored_seeds_give_the_stored_file_byte_for_byte():
    check_seeds(STORED)
    assert (
        read_protocol(STORED, "wards_v1").to_json().encode() == STORED.protocol_file("wards_v1").read_bytes()
    )
