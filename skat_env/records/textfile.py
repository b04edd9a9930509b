"""The lines of a text file of any size, compressed or not."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from io import DEFAULT_BUFFER_SIZE, BufferedReader, RawIOBase
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from skat_env.errors import SkatError, printable
from skat_env.files import atomic_writer, open_text

MAX_LINE_LENGTH = 65_536
UNDECODED = "\udcff"
"""Stands for bytes that cannot be decoded. The usual U+FFFD would not do, since a name may hold it."""
_MARK_UNDECODED = "skat-env-mark"
codecs.register_error(_MARK_UNDECODED, lambda error: (UNDECODED, error.end))


class Line(NamedTuple):
    number: int
    text: str
    fault: str | None = None
    """Why the text could not be read."""


class _StreamsReader(RawIOBase):
    """`BZ2File` and `LZMAFile` take a damaged stream for the end of the file, and silently drop the rest."""

    def __init__(self, file: BinaryIO, decompressor: Callable[[], Any]) -> None:
        self._file, self._decompressor = file, decompressor
        self._stream = decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._stream.eof:
                if not (packed := self._stream.unused_data or self._file.read(DEFAULT_BUFFER_SIZE)):
                    break
                self._stream = self._decompressor()
            elif self._stream.needs_input and not (packed := self._file.read(DEFAULT_BUFFER_SIZE)):
                raise EOFError("the file is cut short")
            data = self._stream.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Compression(NamedTuple):
    magic: bytes
    reader: Callable[[BinaryIO], Any]
    writer: Callable[[BinaryIO], Any]


COMPRESSIONS = {
    # With a name or a time in its header, the same games would not give the same bytes.
    ".gz": _Compression(b"\x1f\x8b", gzip.open, lambda file: gzip.GzipFile("", "wb", fileobj=file, mtime=0)),
    ".bz2": _Compression(
        b"BZh",
        lambda file: BufferedReader(_StreamsReader(file, bz2.BZ2Decompressor)),
        lambda file: bz2.BZ2File(file, "wb"),
    ),
    ".xz": _Compression(
        b"\xfd7zXZ\0",
        lambda file: BufferedReader(_StreamsReader(file, lzma.LZMADecompressor)),
        partial(lzma.LZMAFile, mode="wb"),
    ),
}
_OTHER_ARCHIVES = {
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tar": rb"(?s).{257}ustar(  )?\0",
    "7z": rb"7z\xbc\xaf",
    "rar": rb"Rar!\x1a",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "lzma": rb"\x5d\0\0[\0\x10\x80]",
    "Z": rb"\x1f\x9d",
    **{f"doubly packed {suffix[1:]}": re.escape(kind.magic) for suffix, kind in COMPRESSIONS.items()},
}


def read_lines(path: Path) -> Iterator[Line]:
    """Yield the lines that are not blank. The content, not the name, tells whether the file is compressed."""
    with path.open("rb") as raw:
        start = raw.peek()
        compression = next((kind for kind in COMPRESSIONS.values() if start.startswith(kind.magic)), None)
        number = 1
        try:
            unpacked = compression.reader(raw) if compression else raw
            _refuse_archive(path, unpacked.peek(1))
            if unpacked.peek(1).startswith(bytes(4)):
                _skip_zeros(unpacked)
                yield Line(number, "", "it begins with zero bytes, as after a power cut")
            with open_text(unpacked, _MARK_UNDECODED) as file:
                while text := file.readline(MAX_LINE_LENGTH + 1):
                    if _is_too_long(text):
                        while _is_too_long(file.readline(MAX_LINE_LENGTH + 1)):
                            pass
                        yield Line(number, "", f"it is longer than {MAX_LINE_LENGTH:,} characters")
                    # Joined files have byte order marks in the middle too.
                    elif text := text.lstrip("\ufeff").strip():
                        yield Line(number, text)
                    number += 1
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if compression is None:
                raise
            yield Line(number, "", f"the archive cannot be read from here on ({error})")


def replace_lines(path: Path, lines: Iterable[str]) -> None:
    """Write the file anew, all or nothing, with the compression that its name asks for."""
    compression = COMPRESSIONS.get(path.suffix.lower())
    with atomic_writer(path) as raw, compression.writer(raw) if compression else nullcontext(raw) as file:
        for line in lines:
            file.write(f"{line}\n".encode())


def _refuse_archive(path: Path, start: bytes) -> None:
    for kind, magic in _OTHER_ARCHIVES.items():
        if re.match(magic, start):
            raise SkatError(
                f"{printable(str(path))} is a {kind} archive; unpack it, and give the files in it"
            )


def _skip_zeros(file: BufferedReader) -> None:
    while (start := file.peek(1)).startswith(b"\0"):
        file.read(len(start) - len(start.lstrip(b"\0")))


def _is_too_long(text: str) -> bool:
    return len(text) > MAX_LINE_LENGTH and not text.endswith("\n")
