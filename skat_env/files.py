"""Paths as people type them, text as people save it, and atomic writes."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import BinaryIO

_FORMATS = (
    "7z bz2 csv db eps gif gz h5 htm html jpeg jpg json jsonl lz4 lzma md npy npz ods onnx parquet pdf pkl "
    "png pt py rar sgf sqlite svg tar tbz2 tgz toml tsv txz webp xls xlsx xml xz yaml yml z zip zst zstd"
)
_RETRIES, _RETRY_SECONDS = 100, 0.1


@contextmanager
def atomic_writer(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` once it is whole. After any failure `path` is as it was."""
    path = Path(path)
    if path.exists() and not path.is_file():  # A pipe or a device is written to, and never replaced.
        with path.open("wb") as file:
            yield file
        return
    destination = Path(os.path.realpath(path))  # A link stays a link.
    partial = destination.with_name(f".{destination.name[:40]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # There may be no old file, or no modes on this file system.
                shutil.copymode(destination, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, destination)
    except OSError as error:
        if error.errno is not None and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace(partial: Path, destination: Path) -> None:
    """Windows refuses while any program has one of the files open, as a reader or a virus scanner may."""
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            partial.replace(destination)
            return
        time.sleep(_RETRY_SECONDS)
    partial.replace(destination)


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace `path` with `content`, all or nothing. Text is written as UTF-8."""
    with atomic_writer(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def open_text(file: BufferedReader, errors: str = "replace") -> TextIOWrapper:
    """The text of a file or a pipe in UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    # No one codec reads them all, and charset detectors guess at legacy encodings, which misspells names.
    # This call looks only at byte order marks and zero bytes. It is undocumented, so a test pins it.
    return TextIOWrapper(file, json.detect_encoding(file.peek(4)), errors)


def read_text(path: Path) -> str:
    """A whole file as text, with U+FFFD in place of bytes that cannot be decoded."""
    with open_text(path.open("rb")) as file:
        return file.read()


def user_path(path: str | os.PathLike[str]) -> Path:
    """`~` is the home folder. `Path.expanduser` would raise for a file with a name such as `~games.jsonl`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def names_a_format(path: Path) -> bool:
    """True for `edge.png`, but not for `edge`, `edge.txt` or `rate-0.001`."""
    return path.suffix[1:].lower() in _FORMATS.split()
