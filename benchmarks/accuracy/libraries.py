"""Hands the trials to the libraries in their own environment, and keeps their answers for the next run."""

import hashlib
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.accuracy.trials import Trial
from geoldp.device.errors import GeoldpError
from geoldp.smoothing.estimates import Floats

TEXTBOOK = "textbook: grr, clipped"
_SCRIPT = Path(__file__).with_name("peer_estimates.py")
_VERSIONS = Path(__file__).parents[1] / "peers.txt"


def library_shares(trials: list[Trial], python: Path, cache: Path) -> dict[str, list[Floats]]:
    inputs = {
        "subset": np.concatenate([trial.subset_support for trial in trials]),
        "grr": np.concatenate([trial.grr_support for trial in trials]),
        "ends": np.cumsum([trial.protocol.size for trial in trials])[:-1],
        "numbers": np.array([(t.n, t.protocol.epsilon, t.protocol.p, t.protocol.q) for t in trials]),
    }
    contents = [_SCRIPT.read_bytes(), _VERSIONS.read_bytes(), *(array.tobytes() for array in inputs.values())]
    answers = cache / f"{hashlib.sha256(b''.join(contents)).hexdigest()[:16]}.npz"
    if not answers.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as folder:
            asked, answered = Path(folder, "trials.npz"), Path(folder, "shares.npz")
            np.savez(asked, **inputs)
            done = subprocess.run([python, _SCRIPT, asked, answered], capture_output=True, text=True)
            if done.returncode:
                raise GeoldpError(f"The libraries failed under {python}:\n{done.stderr}")
            answered.replace(answers)
    with np.load(answers) as stored:
        return {method: np.split(shares, inputs["ends"]) for method, shares in stored.items()}
