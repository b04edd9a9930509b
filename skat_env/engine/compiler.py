"""Numba's compiler, less the work that kernels do not need. It changes compile times, and no result.

This file builds on Numba's private names, so try it on a new Numba before `pyproject.toml` admits that.
"""

import copy
import functools
import math
import operator
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, cpu, typed_passes, typing, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import PassManager
from numba.extending import intrinsic
from numba.np import arrayobj

# Numba's other passes are for closures, `with`, `literal_unroll`, array expressions and reference counts.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.InlineInlinables,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)
_WORD = ir.IntType(64)
_SUCCESS = 0  # The status that a compiled function returns.


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A kernel and all that it calls, optimised once and as a whole."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()  # A cheap tidying, which all callers then share.
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, self._codegen._pass_builder())

    def finalize(self) -> None:
        self._exported = {function.name for function in self.get_defined_functions()}
        reached = [*self._reached(set())]
        self._linking_libraries = [each for each in reached if not isinstance(each, _InnerLibrary)]
        for library in reached:
            if isinstance(library, _InnerLibrary):
                self._final_module.link_in(library._final_module, preserve=True)
        super().finalize()

    def _reached(self, seen: set[Any]) -> Iterator[Any]:
        for library in self._linking_libraries:
            if library not in seen:
                seen.add(library)
                yield library
                if isinstance(library, _InnerLibrary):
                    yield from library._reached(seen)

    def _optimize_final_module(self) -> None:
        # Internal functions would be inlined far more, which takes twice as long.
        self._set_linkage("linkonce_odr")
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)
        self._set_linkage("internal")  # No other kernel's copy may stand in for one.

    def _set_linkage(self, linkage: str) -> None:
        for function in self.get_defined_functions():
            if function.name not in self._exported:
                function.linkage = linkage


class _InnerLibrary(_KernelLibrary):
    """An inner function alone. Numba would link its callees, optimise them again, and make machine code."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # There is no address to write to.

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a caller that Numba's own compiler makes."""
        whole = _KernelLibrary(self._codegen, self.name)
        whole._final_module, whole._linking_libraries = self._final_module.clone(), self._linking_libraries
        return whole._get_module_for_linking()


class _TargetContext(cpu.CPUContext):  # type: ignore[misc]
    """Shorter code for the commonest operations. LLVM makes the same of Numba's, but slowly."""

    def pack_value(self, builder: Any, kind: Any, value: Any, pointer: Any, align: Any = None) -> None:
        if isinstance(kind, types.Record):  # Numba would copy it byte by byte.
            cgutils.raw_memmove(builder, pointer, value, _WORD(1), kind.size)
        else:
            super().pack_value(builder, kind, value, pointer, align)

    def get_function(self, function: Any, signature: Any, _firstcall: bool = True) -> Any:
        is_indexing = getattr(function, "typing_key", None) in (operator.getitem, operator.setitem)
        if is_indexing and isinstance(signature.args[0], types.Array):
            array, index, *_ = signature.args
            indices = [*index] if isinstance(index, types.BaseTuple) else [index]
            if len(indices) == array.ndim and all(isinstance(each, types.Integer) for each in indices):
                return functools.partial(self._access_item, signature.args, indices)
        return super().get_function(function, signature, _firstcall)

    def _access_item(self, kinds: Any, indices: list[Any], builder: Any, args: Any) -> Any:
        """Read an item or, with a third argument, write it. Numba would first copy the array's header."""
        kind, is_checked = kinds[0], self.enable_boundscheck
        get = functools.partial(self.data_model_manager[kind].get, builder, args[0])
        header = SimpleNamespace(data=get("data"), shape=get("shape"), strides=get("strides"))
        index = cgutils.unpack_tuple(builder, args[1]) if isinstance(kinds[1], types.BaseTuple) else [args[1]]
        item, *_ = arrayobj.basic_indexing(self, builder, kind, header, indices, index, is_checked)
        if len(args) == 2:
            return arrayobj.load_item(self, builder, kind, item)
        value = self.cast(builder, args[2], kinds[2], kind.dtype)
        return arrayobj.store_item(self, builder, kind, value, item)

    def get_getattr(self, owner: Any, name: str) -> Any:
        kind: Any = owner.typeof(name) if isinstance(owner, types.Record) else None
        if not isinstance(kind, types.NestedArray):
            return super().get_getattr(owner, name)

        def field(context: Any, builder: Any, owner: Any, struct: Any, name: str) -> Any:
            item = self.get_data_type(kind.dtype)
            data = cgutils.get_record_member(builder, struct, owner.offset(name), item)
            return self._array(builder, kind, data, kind.shape, kind.strides)

        return field

    def make_constant_array(self, builder: Any, kind: Any, array: Any) -> Any:
        array, item = array.copy("A"), self.get_data_type(kind.dtype)
        data = cgutils.global_constant(builder, ".table", cgutils.make_bytearray(array.tobytes("A")))
        data.align = self.get_abi_alignment(item)
        return self._array(builder, kind, data.bitcast(item.as_pointer()), array.shape, array.strides)

    def _array(self, builder: Any, kind: Any, data: Any, shape: Sequence[int], strides: Sequence[int]) -> Any:
        """A header of constants. Numba would fill one in memory, field by field."""
        model = self.data_model_manager[kind]
        fields = {"nitems": math.prod(shape), "itemsize": self.get_abi_sizeof(data.type.pointee)}
        fields |= {"shape": shape, "strides": strides}
        header = ir.Constant(model.get_value_type(), [*map(fields.get, model._fields)])
        return model.set(builder, header, data, "data")

    def post_lowering(self, module: Any, library: Any) -> None:
        super().post_lowering(module, library)
        ends = (block.terminator for function in module.functions for block in function.blocks)
        statuses = (end.return_value for end in ends if isinstance(end, ir.Ret))
        library.can_raise = any(getattr(status, "constant", None) != _SUCCESS for status in statuses)

    def insert_user_function(self, key: Any, descriptor: Any, libs: Sequence[Any] = ()) -> None:
        """Numba would follow each call with a test for an exception, even where none can come."""
        if libs[0].can_raise:
            super().insert_user_function(key, descriptor, libs)
            return

        def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            function = context.declare_function(builder.module, descriptor)
            result = cgutils.alloca_once(builder, function.args[0].type.pointee)
            no_exception = function.args[1].type(None)
            args = context.get_arg_packer(descriptor.argtypes).as_arguments(builder, args)
            builder.call(function, [result, no_exception, *args])
            return context.get_returned_value(builder, descriptor.restype, builder.load(result))

        call.libs = libs  # type: ignore[attr-defined]
        self._defns[key].append(call, descriptor.argtypes)


@intrinsic  # type: ignore[untyped-decorator]
def _int(typing_context: Any, number: Any) -> Any:
    result = number if isinstance(number, types.Integer) else types.int64
    return result(number), lambda context, builder, _, args: context.cast(builder, args[0], number, result)


def _extreme(is_better: Any) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def typed(typing_context: Any, *kinds: Any) -> Any:
        result = typing_context.unify_types(*kinds)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, args[0]), kinds, strict=True)
            best, *others = (context.cast(builder, number, kind, result) for number, kind in given)
            compare = context.get_function(is_better, types.boolean(result, result))
            for other in others:
                best = builder.select(compare(builder, (other, best)), other, best)
            return best

        is_number = isinstance(result, types.Number | types.Boolean)
        return (result(types.StarArgTuple.from_types(kinds)), generate) if is_number else None

    return typed


_BUILTINS = {int: _int, min: _extreme(operator.lt), max: _extreme(operator.gt)}
"""For numbers only. Numba compiles a whole function for each signature of its own."""


class _Operator(types.Function):  # type: ignore[misc]
    """Remembers its signatures. Numba would try NumPy's rules and many more at each `+` and `[]`."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        if all(isinstance(each, types.Number) for each in args):
            args = map(types.unliteral, args)
        return _signature(self, context, *args)


@functools.cache
def _signature(function: _Operator, context: Any, *args: Any) -> Any:
    return types.Function.get_call_type(function, context, args, {})


class _TypingContext(typing.Context):  # type: ignore[misc]
    def resolve_value_type(self, value: Any) -> Any:
        if getattr(value, "__module__", None) == operator.add.__module__:
            return _operator(self, value)
        return super().resolve_value_type(_BUILTINS.get(value, value) if callable(value) else value)

    resolve_getattr = functools.cache(typing.Context.resolve_getattr)


@functools.cache
def _operator(context: _TypingContext, function: Any) -> _Operator:
    return _Operator(typing.Context.resolve_value_type(context, function).templates)


@functools.cache
def _own_typing(context: Any) -> _TypingContext:
    """A copy, so that other Numba code in the process is compiled as ever."""
    own = copy.copy(context)
    own.__class__ = _TypingContext
    return own  # type: ignore[no-any-return]


class InnerCompiler(Compiler):  # type: ignore[misc]
    library = _InnerLibrary

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.targetctx.__class__ = _TargetContext  # It is this function's own copy.
        state.typingctx = state.targetctx.typing_context = _own_typing(state.typingctx)
        state.library = self.library(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> list[PassManager]:
        passes = PassManager("nopython")
        for each in _PASSES:
            passes.add_pass(each)
        passes.finalize()
        return [passes]


class KernelCompiler(InnerCompiler):
    library = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        compiled = super().compile_extra(function)
        for environment in compiled._find_referenced_environments():  # An inner function's `print` needs it.
            compiled.codegen.set_env(environment.env_name, environment)
        return compiled
