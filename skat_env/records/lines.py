"""The lines of a text file of any size, compressed or not."""

import codecs
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

from skat_env.errors import SkatError, printable
from skat_env.files import open_text
from skat_env.records.archives import COMPRESSIONS as COMPRESSIONS
from skat_env.records.archives import UNPACKING_ERRORS, archive_kind
from skat_env.records.archives import Compression as Compression
from skat_env.records.record import MAX_LINE_LENGTH

UNDECODED = "\udcff"
"""Stands for bytes that are no text. No codec yields it, whereas a name may hold U+FFFD."""
_ZEROED = bytes(4)
_MARK_UNDECODED = "skat-env-mark"
codecs.register_error(_MARK_UNDECODED, lambda error: (UNDECODED, error.end))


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
        number = 1
        try:
            unpacked = compression.reader(raw) if compression else raw
            if kind := archive_kind(unpacked.peek(1)):
                raise SkatError(
                    f"{printable(str(path))} is a {kind} archive; unpack it, and give the files in it"
                )
            if unpacked.peek(1).startswith(_ZEROED):
                _skip_zeros(unpacked)
                yield Line(number, "", "it begins with zero bytes, as after a power cut")
            with open_text(unpacked, _MARK_UNDECODED) as file:
                while text := file.readline(MAX_LINE_LENGTH + 1):
                    if _is_cut_short(text):
                        while _is_cut_short(file.readline(MAX_LINE_LENGTH + 1)):
                            pass
                        yield Line(number, "", f"it is longer than {MAX_LINE_LENGTH:,} characters")
                    # Joined files have byte order marks in the middle too.
                    elif text := text.lstrip("\ufeff").strip():
                        yield Line(number, text)
                    number += 1
        except UNPACKING_ERRORS as error:
            if compression is None:
                raise
            yield Line(number, "", f"the archive cannot be read from here on ({error})")


def _skip_zeros(file: BufferedReader) -> None:
    while (start := file.peek(1)).startswith(b"\0"):
        file.read(len(start) - len(start.lstrip(b"\0")))


def _is_cut_short(text: str) -> bool:
    return len(text) > MAX_LINE_LENGTH and not text.endswith("\n")
