"""The lines of a text file of any size, compressed or not."""

import bz2
import gzip
import zlib
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple

from skat_env.records.record import MAX_LINE_LENGTH


class Compression(NamedTuple):
    magic: bytes
    open: Callable[[Any, str], Any]


COMPRESSIONS = {
    # With a name or a time in its header, the same games would not give the same bytes.
    ".gz": Compression(b"\x1f\x8b", lambda file, mode: gzip.GzipFile("", mode, fileobj=file, mtime=0)),
    ".bz2": Compression(b"BZh", bz2.BZ2File),
}


class Line(NamedTuple):
    number: int
    text: str
    fault: str | None = None
    """Why the text could not be read."""


def read_lines(path: Path) -> Iterator[Line]:
    """Yield the lines that are not blank. The content, not the name, tells whether the file is compressed."""
    with path.open("rb") as raw:
        start = raw.peek()
        compression = next((kind for kind in COMPRESSIONS.values() if start.startswith(kind.magic)), None)
        with TextIOWrapper(compression.open(raw, "rb") if compression else raw, "utf-8", "replace") as file:
            number = 1
            try:
                while text := file.readline(MAX_LINE_LENGTH + 1):
                    if _is_cut_short(text):
                        while _is_cut_short(file.readline(MAX_LINE_LENGTH + 1)):
                            pass
                        yield Line(number, "", f"it is longer than {MAX_LINE_LENGTH:,} characters")
                    # Joined files have byte order marks in the middle too.
                    elif text := text.lstrip("\ufeff").strip():
                        yield Line(number, text)
                    number += 1
            except (EOFError, OSError, zlib.error) as error:
                if compression is None:
                    raise
                yield Line(number, "", f"the archive cannot be read from here on ({error})")


def _is_cut_short(text: str) -> bool:
    return len(text) > MAX_LINE_LENGTH and not text.endswith("\n")
