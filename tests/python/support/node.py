"""The TypeScript client as `npm run build:tests` leaves it. Only tests/client uses this."""

import os
import subprocess
from pathlib import Path

CLIENT = Path(__file__).parents[3] / "clients" / "typescript"
TOOLS = CLIENT / "build" / "test" / "tools"


def run(*command, cwd=CLIENT, stdin=None, **env):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        input=stdin,
        env=os.environ | env,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
