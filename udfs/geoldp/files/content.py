"""A file's bytes: what kind they are, whether they are whole, and a digest that ignores name and gzip."""

import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, TextIO, cast

from geoldp.device.errors import InvalidInput

MAX_LINE_BYTES = 2_000_000
BLOCK_BYTES = 1_000_000  # Below the line limit, so that an overlong line always spans blocks.

Format = Literal["parquet", "json_lines", "json_array", "delimited"]
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY")


@dataclass(frozen=True)
class Content:
    digest: str
    n_bytes: int
    is_untidy: bool  # It has mixed line ends, or lines of nothing but spaces and separators.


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


def line_too_long(path: Path) -> InvalidInput:
    return InvalidInput(f"{path} has a line of more than {MAX_LINE_BYTES:,} bytes, which is the limit.")


def find_format(path: Path) -> Format:
    """Tell the format from the first bytes, so that a file may have any name."""
    with open_bytes(path) as stream:
        start = stream.read(4096)
    if start.startswith(b"PAR1"):
        return "parquet"
    if start.startswith(_ARCHIVES):
        raise InvalidInput(f"{path} is a workbook or an archive. Save it as CSV, TSV, JSON Lines or Parquet.")
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not text and len(start) < 4096:
        raise InvalidInput(f"{path} is empty.")
    if re.match(rb'\{\s*["}]', text):
        return "json_lines"
    if re.match(rb"\[\s*[{\]]", text):
        return "json_array"
    return "json_lines" if {".jsonl", ".ndjson"} & set(Path(path.name.lower()).suffixes[-2:]) else "delimited"


def survey(path: Path, file_format: Format) -> Content:
    """Read the whole file once, in blocks. An overlong line is refused as soon as it passes the limit."""
    digest = hashlib.sha256()
    n_bytes = open_line = returns = newlines = pairs = 0
    last_byte = b""
    has_filler = False
    with open_bytes(path) as stream:
        while block := stream.read(BLOCK_BYTES):
            digest.update(block)
            n_bytes += len(block)
            if file_format in ("parquet", "json_array"):
                continue
            first_end = re.search(rb"[\r\n]", block)
            open_line += first_end.start() if first_end else len(block)
            if open_line > MAX_LINE_BYTES:
                raise line_too_long(path)
            if first_end:
                open_line = len(block) - 1 - max(block.rfind(b"\n"), block.rfind(b"\r"))
            newlines += block.count(b"\n")
            if b"\r" in (joined := last_byte + block):
                returns += block.count(b"\r")
                pairs += joined.count(b"\r\n")
            has_filler = has_filler or bool(re.search(rb"\n[ \t,;|]+(?:[\r\n]|\Z)", joined))
            last_byte = block[-1:]
    return Content(
        digest.hexdigest(), n_bytes, has_filler or (returns > 0 and not returns == newlines == pairs)
    )


def digest_of_start(path: Path, n_bytes: int) -> str:
    """The digest that the file had if it was once n_bytes long and has only grown since."""
    digest = hashlib.sha256()
    with open_bytes(path) as stream:
        while block := stream.read(min(BLOCK_BYTES, n_bytes)):
            digest.update(block)
            n_bytes -= len(block)
    return digest.hexdigest()
