"""Writing record files."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from io import FileIO
from pathlib import Path
from typing import Any, Self

from skat_env.errors import SkatError
from skat_env.files import names_a_format, user_path
from skat_env.game import Game
from skat_env.records.iss import iss_line
from skat_env.records.record import FORMAT, Record, as_record, record_line
from skat_env.records.textfile import COMPRESSIONS, MAX_LINE_LENGTH, replace_lines

_ISS_SUFFIX = ".sgf"
_RECORD_SUFFIXES = (".jsonl", ".json", _ISS_SUFFIX)


def write_records(path: str | os.PathLike[str], records: Iterable[Record | Game]) -> None:
    """Replace `path` with these records, all or nothing.

    A name that ends in .gz, .bz2 or .xz is compressed. A .sgf file gets the ISS's format.
    """
    path = user_path(path)
    line_of = iss_line if is_iss_file(path) else Record.to_line
    replace_lines(path, (line_of(as_record(record)) for record in records))


def is_iss_file(path: Path) -> bool:
    """Whether this name asks for the ISS's format, and not ours. Any other format's name is refused."""
    unpacked = Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path
    if (suffix := unpacked.suffix.lower()) not in _RECORD_SUFFIXES and names_a_format(unpacked):
        raise SkatError(f"{path} would not be a {suffix} file: records are JSON Lines, so name it .jsonl")
    return suffix == _ISS_SUFFIX


class RecordWriter:
    """Adds rounds to the end of a record file, which it creates if need be.

    Each round is in the file, as a whole line, when `write` returns. The writer keeps no buffer and no open
    file, so it can be copied, pickled or never closed, and many processes can share one path.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise SkatError(f"a record file needs a path, not {path!r}")
        self.path = user_path(path).absolute()
        self.closed = False
        if is_iss_file(self.path):
            raise SkatError(
                f"cannot add ISS records to {path}; write a .jsonl file, and convert it with skat import"
            )
        if self.path.suffix.lower() in COMPRESSIONS:
            raise SkatError(f"cannot add to {path} line by line; write a .jsonl file, and compress it later")
        with FileIO(self.path, "a+") as file:
            if not file.seekable():
                raise SkatError(f"{path} is a pipe or a terminal, but records are added to a file")
            file.seek(0)
            start = file.read(MAX_LINE_LENGTH).removeprefix(BOM_UTF8).strip()
        if start and not (start.startswith(b"{") and f'"{FORMAT}"'.encode() in start):
            raise SkatError(f"{path} exists and is not a record file in UTF-8; choose another name")

    def write(self, game: Game, **info: Any) -> None:
        """Add one round. `players` names the seats, and any other keyword goes into the record's `info`."""
        self.write_lines([record_line(game, **info)])

    def write_lines(self, lines: Iterable[str]) -> None:
        """Add lines that `record_line` has made, all or none."""
        if self.closed:
            raise SkatError(f"the writer of {self.path} is closed")
        content = "".join(f"{line}\n" for line in lines).encode()
        try:
            with _turn_to_append(self.path), FileIO(self.path, "a+") as file:
                _append(file, content if _ends_a_line(file) else b"\n" + content)
        except OSError as error:
            error.filename = error.filename or str(self.path)
            raise

    def close(self) -> None:
        self.closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _turn_to_append(path: Path) -> AbstractContextManager[object]:
    """Windows appends in two steps, so two processes could write at one place."""
    if sys.platform != "win32":
        return nullcontext()
    from filelock import FileLock

    return FileLock(path.with_name(f".{path.name}.lock"))


def _ends_a_line(file: FileIO) -> bool:
    """An editor or a power cut may have left the last line without its line break."""
    if file.seek(0, os.SEEK_END) == 0:
        return True
    file.seek(-1, os.SEEK_END)
    return file.read(1) == b"\n"


def _append(file: FileIO, content: bytes) -> None:
    """One system call appends it all, unless the disk fills up; then the part that fitted is taken back."""
    written = 0
    try:
        while written < len(content):
            written += file.write(content[written:])
    except OSError:
        if written:
            file.truncate(file.tell() - written)
        raise
