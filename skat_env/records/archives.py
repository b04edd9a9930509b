"""The compressions that record files may have, and the archives that they may not."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from functools import partial
from io import DEFAULT_BUFFER_SIZE, BufferedReader, RawIOBase
from typing import Any, BinaryIO, NamedTuple

UNPACKING_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError)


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


class Compression(NamedTuple):
    magic: bytes
    reader: Callable[[BinaryIO], Any]
    writer: Callable[[BinaryIO], Any]


COMPRESSIONS = {
    # With a name or a time in its header, the same games would not give the same bytes.
    ".gz": Compression(b"\x1f\x8b", gzip.open, lambda file: gzip.GzipFile("", "wb", fileobj=file, mtime=0)),
    ".bz2": Compression(
        b"BZh",
        lambda file: BufferedReader(_StreamsReader(file, bz2.BZ2Decompressor)),
        lambda file: bz2.BZ2File(file, "wb"),
    ),
    ".xz": Compression(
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


def archive_kind(start: bytes) -> str | None:
    """The name of the archive that begins with these bytes, where text should be."""
    return next((name for name, magic in _OTHER_ARCHIVES.items() if re.match(magic, start)), None)
