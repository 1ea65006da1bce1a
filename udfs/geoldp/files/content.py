"""A file's bytes: what kind they are, their text, and a digest that ignores name and gzip."""

import gzip
import hashlib
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal, TextIO, cast

from geoldp.device.errors import InvalidInput

MAX_LINE_BYTES = 2_000_000
CHUNK_BYTES = MAX_LINE_BYTES // 4  # As many characters stay within the limit.

Format = Literal["parquet", "json_lines", "json_array", "delimited"]
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY")


class EmptyFile(InvalidInput):
    """The file has neither rows nor a header."""


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"\x1f\x8b"


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """The file's bytes, unzipped."""
    if not path.is_file():
        problem = "is a folder or a pipe, not a file" if path.exists() else "does not exist"
        raise InvalidInput(f"{path} {problem}.")
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as stream:
            yield cast(BinaryIO, stream)
    except PermissionError:
        raise InvalidInput(f"{path} cannot be read: permission denied.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InvalidInput(f"{path} is a gzip file that is cut short or damaged. Copy it again.") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file's text, with every kind of line end turned into a newline."""
    try:
        with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
            yield text
    except UnicodeDecodeError:
        raise not_utf8(path) from None


def not_utf8(path: Path) -> InvalidInput:
    return InvalidInput(f'{path} is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).')


def chunks_of_lines(path: Path) -> Iterator[str]:
    """The text in pieces that end where a line does. An overlong line is refused before it is all read."""
    with open_text(path) as text:
        while chunk := text.read(CHUNK_BYTES) + text.readline(MAX_LINE_BYTES + 1):
            if len(chunk.removesuffix("\n").rpartition("\n")[2].encode()) > MAX_LINE_BYTES:
                raise InvalidInput(f"{path} has a line of more than {MAX_LINE_BYTES:,} bytes, the limit.")
            yield chunk


def find_format(path: Path) -> Format:
    """Tell the format from the first bytes, so that a file may have any name."""
    with open_bytes(path) as stream:
        start = stream.read(4096)
    if start.startswith(b"PAR1"):
        return "parquet"
    if start.startswith(_ARCHIVES):
        raise InvalidInput(f"{path} is a workbook or an archive. Save it as CSV, TSV, JSON Lines or Parquet.")
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if len(start) < 4096 and re.fullmatch(rb"(\[\s*\]\s*)?", text):
        raise EmptyFile(f"{path} is empty.")
    if re.match(rb'\{\s*["}]', text):
        return "json_lines"
    if re.match(rb"\[\s*[{\]]", text):
        return "json_array"
    return "json_lines" if {".jsonl", ".ndjson"} & set(Path(path.name.lower()).suffixes[-2:]) else "delimited"


def digest_of(path: Path, limit: int = sys.maxsize) -> tuple[str, int]:
    """The SHA-256 of the first `limit` unzipped bytes, and how many there were."""
    digest, n_bytes = hashlib.sha256(), 0
    with open_bytes(path) as stream:
        while chunk := stream.read(min(CHUNK_BYTES, limit - n_bytes)):
            digest.update(chunk)
            n_bytes += len(chunk)
    return digest.hexdigest(), n_bytes
