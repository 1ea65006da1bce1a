"""A geoldp project: its paths, the lock that guards it, and writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from geoldp.device.errors import GeoldpError, InvalidInput


class ProjectBusy(GeoldpError):
    """Another process is writing to the project. Trying again later is safe."""


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def current(cls) -> "Project":
        """The project in the working directory."""
        root = Path.cwd()
        if not (root / "dbt_project.yml").is_file():
            raise InvalidInput(
                f"{root} is not a geoldp project: it has no dbt_project.yml. "
                "Run `geoldp init DIR`, then work inside DIR."
            )
        return cls(root)

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def published(self) -> Path:
        return self.root / "published.duckdb"

    def seed(self, name: str) -> Path:
        return self.root / "seeds" / f"{name}.csv"

    def protocol_file(self, protocol_id: str) -> Path:
        return self.root / "protocols" / f"{protocol_id}.json"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold the project for writing. The system releases the lock when its process dies."""
        from filelock import FileLock, Timeout

        try:
            held = FileLock(self.root / ".geoldp.lock").acquire(blocking=False)
        except Timeout:
            raise ProjectBusy(
                "Another geoldp command is running in this project. Try again when it ends."
            ) from None
        with held:
            yield


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A place to write that replaces `path` on success. It is hidden, so `geoldp load` passes over it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".geoldp-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        yield draft
        draft.replace(path)


def write_atomically(path: Path, text: str) -> None:
    """Readers, and a crash, see the old file or the new one. The caller holds the project's lock."""
    path = path.resolve()  # a seed may be a link into a shared folder
    with draft_of(path) as draft, draft.open("wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
