"""`load --delete`: removing files whose reports are committed."""

from collections.abc import Callable, Iterable
from pathlib import Path

from geoldp.text import counted


class Deletion:
    """Made before the files are read, so that one that is written to meanwhile can be told and kept."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._versions = {path: _version(path) for path in files}

    def remove(self, committed: Iterable[Path], say: Callable[[str], None]) -> None:
        n_removed, failures = 0, []
        for path in filter(self._versions.get, committed):
            version = _version(path)
            if version == self._versions[path]:
                try:
                    path.unlink()
                    n_removed += 1
                except OSError as error:
                    failures.append(f"{path} was loaded, but cannot be removed: {error.strerror}.")
            elif version:
                say(f"Kept {path}: it has changed since it was read.")
        if n_removed:
            say(f"Removed {counted(n_removed, 'file')}.")
        if failures:
            raise OSError("\n".join(failures))


def _version(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
