"""A compile cache that is safe for kernels spread over many files."""

import ast
import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from skat_env.files import write_atomically

_OWN_PACKAGES = ("skat_env", "skat_training")
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache on a store of our own. A fault in it costs a start its speed, and no more."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The sources are read now: by the first call, the files may no longer be what was imported.
        sources = _sources_digest(Path(function.__code__.co_filename))
        self._cache_file = _EntryFiles(Path(self._cache_path, self._impl.filename_base), sources)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports all that its compiler needs, SciPy included: half a second.
        rtsys.initialize(target_context)
        if (compiled := self._load_overload(sig, target_context)) is None:
            _announce_compile()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)


class _EntryFiles:
    """One checksummed file for each signature and each version of all the sources behind a kernel.

    Numba's own store misses an edit to a helper in another file, runs damaged machine code, and lets two
    processes that compile different signatures at once overwrite each other's entry.
    """

    def __init__(self, stem: Path, sources: str) -> None:
        self._stem = stem
        self._build = (sources, numba.__version__, numba.config.BOUNDSCHECK)

    def load(self, key: Any) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, entry = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        return pickle.loads(entry) if hashlib.sha256(entry).digest() == checksum else None

    def save(self, key: Any, data: Any) -> None:
        entry = dumps(data)
        write_atomically(self._path(key), hashlib.sha256(entry).digest() + entry)

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}-{hashlib.sha256(repr((self._build, key)).encode()).hexdigest()[:16]}.nbc")


@functools.cache
def _announce_compile() -> None:
    print("skat-env: compiling kernels; this takes some seconds, on first use only.", file=sys.stderr)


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
