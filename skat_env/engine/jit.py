"""The decorators that compile kernels."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from skat_env.engine.cache import KernelCache
from skat_env.engine.compiler import InnerCompiler, KernelCompiler
from skat_env.lazy import collector_paused

Function = TypeVar("Function", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:
    raise ImportError("skat-env's kernels run only when compiled, so unset NUMBA_DISABLE_JIT")

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

each_row = range
"""The loop of a row kernel, in which no row depends on another. On a GPU, the rows run side by side."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    A kernel cannot allocate or return arrays: the caller passes them in. That spares all reference counting.
    """
    return _compile_kernel(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Like `kernel`, but it keeps the GIL. A call costs less, and threads that share a table take turns."""
    return _compile_kernel(function, nogil=False)


def without_dispatch(function: Function, *arguments: Any) -> Function:
    """A kernel for arguments of exactly these types, which it no longer checks. That halves a brief call."""
    return cast(Function, function.compile(tuple(map(numba.typeof, arguments))))  # type: ignore[attr-defined]


def _compile_kernel(function: Function, nogil: bool) -> Function:
    compiled = numba.njit(nogil=nogil, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    compiled.__class__, compiled._cache = _Kernel, KernelCache(function)
    return cast(Function, compiled)


class _Kernel(numba.core.registry.CPUDispatcher):  # type: ignore[misc]
    def compile(self, sig: Any) -> Any:
        # Numba's lock comes first, so that two threads never wait for two processes' locks crosswise.
        with global_compiler_lock:
            if sig in self.overloads or self._cache.has(sig):
                return super().compile(sig)
            with self._cache.turn_to_compile(sig), collector_paused():
                return super().compile(sig)

    def __reduce__(self) -> str:
        """By name. Numba would make a copy in the other process, with no cache."""
        return str(self.__qualname__)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them; Python cannot call it."""
    return _compile_inner(function, always_inline=False)


def inlined(function: Function) -> Function:
    """Like `inner`, but copied into each caller whatever its size. That runs faster and compiles slower."""
    return _compile_inner(function, always_inline=True)


def _compile_inner(function: Function, always_inline: bool) -> Function:
    options = {"no_cpython_wrapper": True, "forceinline": always_inline, **_OPTIONS}
    compiled = numba.njit(pipeline_class=InnerCompiler, **options)(function)
    compiled.__class__ = _Inner
    return cast(Function, compiled)


class _Inner(numba.core.registry.CPUDispatcher):  # type: ignore[misc]
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Without a Python wrapper, the call would crash the interpreter.
        raise TypeError(f"{self.__name__} is @inner: call it from a kernel")

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(widened(args), kws)


def widened(types: Iterable[Any]) -> tuple[Any, ...]:
    """Numba would compile an inner function again for each constant and each narrow integer passed to it."""
    wide = [numba.int64 if isinstance(each, numba.types.Integer) and each.signed else each for each in types]
    return tuple(map(numba.types.unliteral, wide))


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def write_row(write: Callable[[Any, Any], None], source: Any, array: Any, row: int) -> None:
    """Have `write` overwrite all of `array[row]`. On a GPU, neighbouring rows are then stored as one run.

    The rows wait for each other there, so every turn of `each_row(len(array))` must make this call.
    """
    write(source, array[row])
