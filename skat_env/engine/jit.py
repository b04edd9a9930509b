"""The `kernel` decorator, and a compile cache that is safe for kernels spread over many files."""

import ast
import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from skat_env.files import write_atomically

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_CHECKSUM_SIZE = hashlib.sha256().digest_size

if numba.config.DISABLE_JIT:
    raise ImportError("skat-env's kernels run only when compiled, so unset NUMBA_DISABLE_JIT")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    A kernel cannot allocate or return arrays: the caller passes them in. That spares all reference counting.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    with contextlib.suppress(RuntimeError, OSError):  # With no writable folder, each process compiles.
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them; Python cannot call it."""
    return _compile_inner(function, always_inline=False)


def inlined(function: Function) -> Function:
    """Like `inner`, but copied into each caller whatever its size. That runs faster and compiles slower."""
    return _compile_inner(function, always_inline=True)


def _compile_inner(function: Function, always_inline: bool) -> Function:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    compiled = numba.njit(error_model="numpy", forceinline=always_inline, **options)(function)
    compiled.__class__ = _Inner
    return cast(Function, compiled)


class _Inner(numba.core.registry.CPUDispatcher):  # type: ignore[misc]
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Without a Python wrapper, the call would crash the interpreter.
        raise TypeError(f"{self.__name__} is @inner: call it from a kernel")

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile the function again for each constant and each narrow integer passed to it.
        widened = [
            numba.int64 if isinstance(arg, numba.types.Integer) and arg.signed else arg for arg in args
        ]
        return super().get_call_template(tuple(map(numba.types.unliteral, widened)), kws)


class _KernelCache(FunctionCache):  # type: ignore[misc]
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
    """A hash of a module and of all that it imports from this package, directly or not."""
    found, waiting = set(), [path]
    while waiting:
        if (source := waiting.pop()) not in found:
            found.add(source)
            waiting += _read_source(source)[1]
    return hashlib.sha256(b"".join(sorted(_read_source(source)[0] for source in found))).hexdigest()


@functools.cache
def _read_source(path: Path) -> tuple[bytes, list[Path]]:
    """A module's text, and the files behind its top-level `from skat_env... import` lines."""
    text = path.read_bytes()
    candidates = []
    for node in ast.parse(text).body:
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("skat_env."):
            module = _PACKAGE.joinpath(*node.module.split(".")[1:])
            candidates += [module.with_suffix(".py"), module / "__init__.py"]
            candidates += [module / f"{name.name}.py" for name in node.names]
    return text, [candidate for candidate in candidates if candidate.is_file()]
