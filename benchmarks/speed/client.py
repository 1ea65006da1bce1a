"""Randomizing from a secure source, beside the public libraries."""

import json
import subprocess
import time
import timeit
from pathlib import Path

import numpy as np

from benchmarks.speed.rows import Row
from geoldp import Alphabet, Protocol

CELLS = 1000
EPSILON = 2.0
REPEATS = 7
OPTIMAL = ("subset", "oue", "olh")  # each within 1% of the least variance here
# Our mechanism, the peers' mechanisms that it is compared with, reports a call, and the ratio to reach.
COMPARISONS = (
    ("auto", OPTIMAL, 1_000_000, 100),
    ("grr", ("grr",), 1_000_000, 10),
    ("oue", ("oue",), 20_000, 10),
)


def measure(peer_python: Path) -> list[Row]:
    peers = _peer_times(peer_python, "clients")
    rows = []
    for mechanism, rivals, reports, target in COMPARISONS:
        baseline, peer = _fastest(peers, rivals)
        ours = _our_seconds(mechanism, reports)
        work = f"Randomize with {mechanism}, against {peer}"
        ratio = baseline / ours
        unit, goal = "CPU microseconds a report", f"at least {target} times faster"
        rows.append(Row(work, ours * 1e6, baseline * 1e6, unit, goal, ratio, ratio >= target))
    return rows


def peer_server_seconds(peer_python: Path) -> dict[str, float]:
    """CPU seconds a report of the fastest peer's server, at "optimal" accuracy and for "oue"."""
    peers = _peer_times(peer_python, "servers")
    return {"optimal": _fastest(peers, OPTIMAL)[0], "oue": _fastest(peers, ("oue",))[0]}


def _our_seconds(mechanism: str, reports: int) -> float:
    alphabet = Alphabet.from_labels("cells", [str(cell) for cell in range(CELLS)])
    protocol = Protocol.create("speed", [alphabet], mechanism=mechanism, epsilon=EPSILON)
    cells = np.random.default_rng(0).integers(CELLS, size=reports)
    times = timeit.repeat(
        lambda: protocol.randomize(cells), timer=time.process_time, repeat=1 + REPEATS, number=1
    )
    return min(times[1:]) / reports


def _peer_times(peer_python: Path, side: str) -> dict[str, dict[str, float]]:
    command = [peer_python, Path(__file__).with_name("peer_client.py"), side, str(CELLS), str(EPSILON)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _fastest(peers: dict[str, dict[str, float]], mechanisms: tuple[str, ...]) -> tuple[float, str]:
    return min(
        (seconds, f"{library} {mechanism}")
        for mechanism in mechanisms
        for library, seconds in peers.get(mechanism, {}).items()
    )
