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


def time_steps(label: str, folder: Path, build: Callable[[], float], repeats: int) -> float:
    """The seconds in all models and tests of a whole build, each at its best of several.

    Start-up and parsing are left out: they vary by more than 50 million reports take.
    """
    wholes, steps = [], []
    for _ in range(repeats):
        wholes.append(f"{build():.1f}")
        results = json.loads((folder / "target" / "run_results.json").read_bytes())["results"]
        steps.append({result["unique_id"]: result["execution_time"] for result in results})
    seconds = sum(min(run[name] for run in steps) for name in steps[0])
    print(f"{label}: whole builds of {', '.join(wholes)} s, and {seconds:.1f} s in their steps", flush=True)
    return seconds
