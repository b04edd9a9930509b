"""The `kernel` decorator, and a compile cache that is safe for kernels spread over many files."""

import ast
import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    A kernel cannot allocate or return arrays: the caller passes them in. That spares all reference counting.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them; Python cannot call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    compiled = numba.njit(error_model="numpy", **options)(function)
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
    """Keeps one file for each signature and each version of all the sources behind a kernel.

    Numba's own cache misses an edit to a helper in another file, and two processes that compile different
    signatures at once can overwrite each other's entry.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Read now: by the first call, the files may no longer be what was imported.
        self._sources = _sources_digest(Path(function.__code__.co_filename))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        identity = (self._sources, sig, target_context.codegen().magic_tuple(), numba.__version__)
        name = f"{self._impl.filename_base}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, self._sources)
        with contextlib.suppress(Exception):  # A damaged entry is compiled anew.
            if (compiled := super().load_overload(sig, target_context)) is not None:
                return compiled
        _announce_compile()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the next start its speed, and no more.
            self.flush()
            super().save_overload(sig, data)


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
            candidates += [module.with_suffix(".py"), *(module / f"{name.name}.py" for name in node.names)]
    return text, [candidate for candidate in candidates if candidate.is_file()]
