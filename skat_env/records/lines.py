"""The lines of a text file of any size, compressed or not."""

import bz2
import gzip
import zlib
from collections.abc import Callable, Iterator
from io import DEFAULT_BUFFER_SIZE, BufferedReader, RawIOBase, TextIOWrapper
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from skat_env.records.record import MAX_LINE_LENGTH


class _Bz2Reader(RawIOBase):
    """`bz2.BZ2File` takes a damaged stream for the end of the file, and silently drops the rest."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._stream = bz2.BZ2Decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._stream.eof:
                if not (packed := self._stream.unused_data or self._file.read(DEFAULT_BUFFER_SIZE)):
                    break
                self._stream = bz2.BZ2Decompressor()
            elif self._stream.needs_input and not (packed := self._file.read(DEFAULT_BUFFER_SIZE)):
                raise EOFError("the file is cut short")
            data = self._stream.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Compression(NamedTuple):
    magic: bytes
    reader: Callable[[BinaryIO], Any]
    writer: Callable[[BinaryIO], Any]


COMPRESSIONS = {
    # With a name or a time in its header, the same games would not give the same bytes.
    ".gz": Compression(b"\x1f\x8b", gzip.open, lambda file: gzip.GzipFile("", "wb", fileobj=file, mtime=0)),
    ".bz2": Compression(
        b"BZh", lambda file: BufferedReader(_Bz2Reader(file)), lambda file: bz2.BZ2File(file, "wb")
    ),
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
        with TextIOWrapper(compression.reader(raw) if compression else raw, "utf-8", "replace") as file:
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
