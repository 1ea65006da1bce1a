"""What a whole command costs, from its start-up to its exit."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float  # with its workers
    seconds: float
    gigabytes: float


def python(folder: Path, arguments: Sequence[str], code: Path = CHECKOUT) -> Cost:
    """`code` is the tree whose geoldp it imports."""
    environment, start = {**os.environ, "PYTHONPATH": str(code / "udfs")}, time.perf_counter()
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=said, stderr=said
        )
        _, status, used = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            raise RuntimeError(said.read())
    return Cost(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss * 1024 / 1e9)


def geoldp(folder: Path, line: str, code: Path = CHECKOUT) -> Cost:
    return python(folder, ["-m", "geoldp", *line.split()], code)
