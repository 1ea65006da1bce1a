"""A geoldp project: the folder that `geoldp init` writes, and the lock that guards it."""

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
