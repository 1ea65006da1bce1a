"""Fresh Python environments, and their commands."""

import os
import subprocess
import sys

UV = os.environ.get("UV", "uv")


def run(*command, cwd=None, fails=False):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout


def environment(folder, *requirements):
    run(UV, "venv", "--no-config", "--python", sys.executable, folder)
    run(UV, "pip", "install", "--no-config", "--python", folder / "bin/python", *requirements)
    return folder / "bin"
