"""What a whole command costs, from its start-up to its exit."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
# A process starts with its parent's peak memory, so a small one stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float  # with its workers
    seconds: float
    gigabytes: float


def python(folder: Path, arguments: Sequence[str], code: Path = CHECKOUT) -> Cost:
    """`code` is the tree whose geoldp it imports."""
    environment, start = {**os.environ, "PYTHONPATH": str(code / "udfs")}, time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    cpu_seconds, kilobytes = map(float, done.stdout.split())
    return Cost(cpu_seconds, time.perf_counter() - start, kilobytes * 1024 / 1e9)


def geoldp(folder: Path, line: str, code: Path = CHECKOUT) -> Cost:
    return python(folder, ["-m", "geoldp", *line.split()], code)


class Steps:
    """The models and tests of a whole build, each at its best of several.

    Start-up and parsing are left out: they vary by more than 50 million reports take.
    """

    def __init__(self, label: str, folder: Path, build: Callable[[], float]) -> None:
        self._label, self._folder, self._build = label, folder, build
        self._best: dict[str, float] = {}

    @property
    def seconds(self) -> float:
        return sum(self._best.values())

    def time_again(self) -> None:
        print(f"{self._label}: a whole build of {self._build():.1f} s", flush=True)
        for result in json.loads((self._folder / "target" / "run_results.json").read_bytes())["results"]:
            name, seconds = result["unique_id"], result["execution_time"]
            self._best[name] = min(seconds, self._best.get(name, seconds))
