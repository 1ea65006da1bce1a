"""A Postgres server of the system's package, on loopback, for as long as a test or a benchmark needs it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

NO_SERVER = "No Postgres server was found. Install version 15 or later: `apt-get install postgresql`."


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def server_programs():
    """The folder of initdb and pg_ctl, which Debian keeps off the PATH. None if there is none."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def postgres_server(**settings):
    """Yields the arguments of a connection. Text sorts as in English, and not by its bytes as on DuckDB."""
    programs, port, password = server_programs(), free_port(), secrets.token_hex()
    if not programs:
        raise RuntimeError(NO_SERVER)
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory(prefix="geoldp-postgres-") as name:
        folder = Path(name)
        (folder / "password").write_text(password)
        for path in (folder, folder / "password") if user else ():
            shutil.chown(path, user)

        def run(line):
            program, *arguments = line.split()
            done = subprocess.run(
                [programs / program, *arguments], cwd=folder, user=user, capture_output=True, text=True
            )
            if done.returncode:
                log = "".join(path.read_text() for path in folder.glob("log"))
                raise RuntimeError(f"{program} failed: {done.stderr}{log}")

        run(
            "initdb -D data -U geoldp --auth scram-sha-256 --pwfile password --no-sync "
            "-E UTF8 --locale C --locale-provider icu --icu-locale en-US"
        )
        settings |= {
            "listen_addresses": "127.0.0.1",
            "port": port,
            "unix_socket_directories": "",
            "fsync": "off",
        }
        with (folder / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        run("pg_ctl start -D data -l log")
        try:
            yield {
                "host": "127.0.0.1",
                "port": port,
                "user": "geoldp",
                "password": password,
                "dbname": "postgres",
            }
        finally:
            run("pg_ctl stop -D data -m immediate")
