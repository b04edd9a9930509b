"""A compile cache that is safe for kernels spread over many files, and for processes that share it."""

import ast
import functools
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.event import trigger_event
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from skat_env.errors import SkatError
from skat_env.files import write_atomically

COMPILE_EVENT = "skat-env:compile"
"""For Numba's listeners. It lasts while a process compiles a kernel, or waits for another that does."""

_OWN_PACKAGES = ("skat_env", "skat_training")
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_PATIENCE_SECONDS = 60  # With a process that holds a lock. It may be suspended.
_NO_LOCK = (OSError, NotImplementedError)
_held_until_exit = ExitStack()
_failed_saves: list[OSError] = []


class KernelCache(NullCache):  # type: ignore[misc]
    """One checksummed file for each signature, CPU and version of all the sources behind a kernel.

    Numba's own cache misses an edit to a helper in another file, runs damaged machine code, ignores a folder
    that is read-only, and lets two processes overwrite each other's entry. A fault in this one costs a start
    its speed, and no more.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # The sources are read now: by the first call, the files may no longer be what was imported.
        self._sources = _sources_digest(Path(function.__code__.co_filename))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (entry := self._read(sig)) is None:
            return None
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *pickle.loads(entry))

    def save_overload(self, sig: Any, compiled: Any) -> None:
        # Dynamic globals, such as an array of over a megabyte, are addresses in this process.
        if (folder := _writable_folder()) and not compiled.library.has_dynamic_globals:
            entry = dumps(compiled._reduce())
            try:
                write_atomically(folder / self._file_name(sig), hashlib.sha256(entry).digest() + entry)
            except OSError as error:
                _failed_saves.append(error)

    def has(self, sig: Any) -> bool:
        return self._read(sig) is not None

    @contextmanager
    def turn_to_compile(self, sig: Any) -> Iterator[None]:
        """Wait for any other process that compiles this entry, and keep the others waiting."""
        _announce_compile()
        with trigger_event(COMPILE_EVENT), ExitStack() as held:
            with suppress(*_NO_LOCK):
                held.enter_context(_lock(self._file_name(sig), _PATIENCE_SECONDS))
            yield

    def _read(self, sig: Any) -> bytes | None:
        for folder in _folders():
            with suppress(OSError):
                content = (folder / self._file_name(sig)).read_bytes()
                checksum, entry = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
                if hashlib.sha256(entry).digest() == checksum:
                    return entry
            if _is_writable(folder):
                break
        return None

    def _file_name(self, sig: Any) -> str:
        function = self._function
        closure = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        code = self._sources, function.__code__.co_firstlineno, closure
        compiler = sys.implementation.cache_tag, numba.__version__, numba.config.BOUNDSCHECK
        key = repr((code, compiler, cpu_target.target_context.codegen().magic_tuple(), sig))
        return (
            f"{function.__module__}.{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"
        )


@contextmanager
def checked_saving() -> Iterator[Path]:
    """Yield the folder for new entries. Raise if a write fails, or would miss a chosen `NUMBA_CACHE_DIR`."""
    folder, preferred = _writable_folder(), _folders()[0]
    if folder is None or (numba.config.CACHE_DIR and folder != preferred):
        raise SkatError(f"cannot write to {preferred}; set NUMBA_CACHE_DIR to a writable folder")
    _failed_saves.clear()
    yield folder
    if _failed_saves:
        raise _failed_saves[0]


def _writable_folder() -> Path | None:
    """Where new entries go. With no such folder, each process compiles."""
    return next(filter(_is_writable, _folders()), None)


def _folders() -> list[Path]:
    """In order of preference. Entries are read from these, up to the first that is writable."""
    chosen = [Path(numba.config.CACHE_DIR, "skat-env")] if numba.config.CACHE_DIR else []
    return [*chosen, _folder("skat_env") / "__pycache__", Path(user_cache_dir("skat-env", appauthor=False))]


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return True
    return False


def _lock(name: str, seconds: float) -> AbstractContextManager[Any]:
    """The system's own lock, which ends with its process. A wait in vain raises `TimeoutError`."""
    from filelock import FileLock

    folder = _writable_folder()
    return FileLock(folder / f"{name}.lock", seconds, thread_local=False) if folder else ExitStack()


@functools.cache
def _announce_compile() -> None:
    """Of the processes that share a terminal, only the first to compile says so."""
    with suppress(AttributeError, OSError, ValueError):  # There may be no stderr, or a closed one.
        if sys.stderr.isatty() and _is_first_on_terminal():
            print("skat-env: compiling kernels; this takes some seconds, on first use only.", file=sys.stderr)


def _is_first_on_terminal() -> bool:
    try:
        _held_until_exit.enter_context(_lock(f"terminal-{os.fstat(sys.stderr.fileno()).st_rdev}", 0))
    except _NO_LOCK as error:
        return not isinstance(error, TimeoutError)
    return True


@functools.cache
def _sources_digest(path: Path) -> str:
    """A hash of a module and of all that it imports from this project, directly or not."""
    found, waiting = set(), [path]
    while waiting:
        if (source := waiting.pop()) not in found:
            found.add(source)
            waiting += _read_source(source)[1]
    return hashlib.sha256(b"".join(sorted(_read_source(source)[0] for source in found))).hexdigest()


@functools.cache
def _read_source(path: Path) -> tuple[bytes, list[Path]]:
    """A module's text, and the files of this project that its top-level imports name."""
    text = path.read_bytes()
    modules = (name.split(".") for name in _imported_names(ast.parse(text)))
    stems = [
        _folder(package).joinpath(*parts) for package, *parts in modules if package in _OWN_PACKAGES and parts
    ]
    candidates = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return text, [candidate for candidate in candidates if candidate.is_file()]


def _folder(package: str) -> Path:
    return Path(sys.modules[package].__path__[0])


def _imported_names(module: ast.Module) -> Iterator[str]:
    """Ruff refuses relative imports, so each name is absolute."""
    for node in module.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
