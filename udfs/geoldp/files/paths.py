"""Turning the files, folders and globs of a command line into a list of files."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

TABLE_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv", ".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Found:
    files: tuple[Path, ...]
    passed_over: tuple[Path, ...]
    missing: tuple[Path, ...]


def find_files(paths: Iterable[Path | str]) -> Found:
    """Files in the order given, and by name within a folder or a glob. A path that exists is never a glob."""
    files: list[Path] = []
    passed_over: list[Path] = []
    missing: list[Path] = []
    for given in map(Path, paths):
        # Path.glob takes no absolute pattern.
        matches = [given] if given.exists() else sorted(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
        for match in matches:
            if not match.is_dir():
                files.append(match)
                continue
            for file in _visible_files(match):
                is_table = file.name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)
                (files if is_table else passed_over).append(file)
        if not matches and not _is_pattern_in_a_folder(given):
            missing.append(given)
    return Found(tuple(dict.fromkeys(files)), tuple(dict.fromkeys(passed_over)), tuple(missing))


def _is_pattern_in_a_folder(path: Path) -> bool:
    """Such as inbox/*.json, which matches nothing while the inbox is empty."""
    folder = next(part for part in (path, *path.parents) if not set(str(part)) & set("*?"))
    return folder != path and folder.is_dir()


def _visible_files(folder: Path) -> list[Path]:
    """Names that start with a dot or an underscore are markers and unfinished files, as Spark writes them."""
    files = []
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith((".", "_")):
            files += _visible_files(entry) if entry.is_dir() else [entry]
    return files
