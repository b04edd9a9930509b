"""A stand-in for the CUDA driver. It runs what numba-cuda gives to NVVM, thread by thread, on the CPU.

That tries the launcher's parameters, its grid and the GPU's forms of the kernels, but neither NVVM nor a GPU.
"""
# ruff: noqa: N802

import ctypes
import functools
import re
import threading

import llvmlite.binding as llvm
import numpy as np
from cuda.bindings import driver

SUCCESS = driver.CUresult.CUDA_SUCCESS
ATTRIBUTES = {
    "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": 9,
    "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": 0,
    "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": 232_448,
}
UNASKED_SHARED_BYTES = 48 * 1024
POISON = 0xA5
EXACT_MATH = {
    "fmin": "minnum",
    "fmax": "maxnum",
    "fabs": "fabs",
    "floor": "floor",
    "ceil": "ceil",
    "sqrt": "sqrt",
}
"""libdevice's names and LLVM's. Other functions, such as `exp`, round otherwise on a GPU."""

CLAMPED_SHIFTS = "".join(
    f"""
define internal i64 @clamped_{shift}(i64 %bits, i64 %count) {{
  %is_short = icmp ult i64 %count, 64
  %near = {shift} i64 %bits, %count
  %half = {shift} i64 %bits, 32
  %far = {shift} i64 %half, 32
  %result = select i1 %is_short, i64 %near, i64 %far
  ret i64 %result
}}"""
    for shift in ("shl", "lshr", "ashr")
)
"""A GPU shifts all bits out, where a CPU takes the count modulo 64."""

_shared = np.empty(2**18, np.uint8)
_thread = threading.local()


def _meet(mask):
    block = _thread.block
    if mask != (1 << mask.bit_count()) - 1 or _thread.tid >= mask.bit_count():
        block["faults"].append(f"thread {_thread.tid} waits for the lanes {mask:#x}")
    try:
        block.setdefault(mask, threading.Barrier(mask.bit_count(), timeout=10)).wait()
    except threading.BrokenBarrierError:
        block["faults"].append("a thread never came to a barrier")


_CALLBACKS = {
    f"mock.read.ptx.sreg.{name}.{axis}": ctypes.CFUNCTYPE(ctypes.c_int)(
        functools.partial(getattr, _thread, name)
    )
    for name in ("tid", "ntid", "ctaid", "nctaid")
    for axis in "xyz"  # numba-cuda reads all three, and drops two.
} | {"mock.bar.warp.sync": ctypes.CFUNCTYPE(None, ctypes.c_uint)(_meet)}


class Function:
    def __init__(self, compiled):
        self.shared_limit, self.has_barriers = UNASKED_SHARED_BYTES, "bar.warp.sync" in compiled.ptx
        module, *others = map(_for_the_host, compiled.modules)
        for other in others:
            module.link_in(other)
        for symbol in [*module.functions, *module.global_variables]:
            if symbol.name in _CALLBACKS:
                llvm.add_symbol(symbol.name, ctypes.cast(_CALLBACKS[symbol.name], ctypes.c_void_p).value)
            elif "_cudapy_smem" in symbol.name:
                llvm.add_symbol(symbol.name, _shared.ctypes.data)
            else:
                assert not symbol.is_declaration or symbol.name.startswith("llvm."), (
                    f"{symbol.name} is not in EXACT_MATH"
                )
        module.get_function(compiled.name).linkage = "external"
        self._engine = llvm.create_mcjit_compiler(
            module, llvm.Target.from_default_triple().create_target_machine(opt=0)
        )
        self._engine.finalize_object()
        # As the driver does, take the parameters from the PTX.
        entry = re.search(rf"\.entry {re.escape(compiled.name)}\((.*?)\)", compiled.ptx, re.DOTALL)
        kinds = {"u64": ctypes.c_int64, "f64": ctypes.c_double}
        self.parameters = [kinds[kind] for kind in re.findall(r"\.param \.(\w+)", entry[1])]
        self.run = ctypes.CFUNCTYPE(None, *self.parameters)(self._engine.get_function_address(compiled.name))


def _for_the_host(text):
    text = re.sub(r"^target .*", "", text, flags=re.MULTILINE).replace('@"llvm.nvvm.', '@"mock.')
    text = re.sub(
        r'call i32 asm sideeffect "mov.u32 \$0, %dynamic_smem_size;".*', f"add i32 0, {len(_shared)}", text
    )
    for name, intrinsic in EXACT_MATH.items():
        text = text.replace(f'"__nv_{name}"', f'"llvm.{intrinsic}.f64"').replace(
            f'"__nv_{name}f"', f'"llvm.{intrinsic}.f32"'
        )
    text = re.sub(r"= (shl|lshr|ashr) i64 (\S+), (%\S+)", r"= call i64 @clamped_\1(i64 \2, i64 \3)", text)
    return llvm.parse_assembly(text.replace("alwaysinline", "") + CLAMPED_SHIFTS)


class MockDriver:
    CUresult, CUdevice_attribute = driver.CUresult, driver.CUdevice_attribute
    CUfunction_attribute = driver.CUfunction_attribute

    def __init__(self):
        self.compiled = {}
        """By cubin. Whoever compiles a kernel enters it here."""
        self.contexts, self.launches = [], []

    def cuInit(self, flags):
        return (SUCCESS,)

    def cuDeviceGet(self, index):
        return SUCCESS, index

    def cuDeviceGetAttribute(self, attribute, device):
        return SUCCESS, ATTRIBUTES[attribute.name]

    def cuDevicePrimaryCtxRetain(self, device):
        return SUCCESS, f"context {device}"

    def cuCtxPushCurrent(self, context):
        self.contexts.append(context)
        return (SUCCESS,)

    def cuCtxPopCurrent(self):
        return SUCCESS, self.contexts.pop()

    def cuModuleLoadData(self, cubin):
        return SUCCESS, (self.contexts[-1], self.compiled[cubin])

    def cuModuleGetFunction(self, module, name):
        assert name in module[1].cubin
        function = Function(module[1])
        function.context = module[0]
        return SUCCESS, function

    def cuFuncSetAttribute(self, function, attribute, value):
        assert attribute.name == "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"
        function.shared_limit = value
        return (SUCCESS,)

    def cuLaunchKernel(self, function, blocks, _gy, _gz, threads, _by, _bz, shared, stream, pointers, extra):
        if blocks == 0 or shared > function.shared_limit or self.contexts[-1] != function.context:
            return (driver.CUresult.CUDA_ERROR_INVALID_VALUE,)
        self.launches.append((function.context, stream))
        addresses = np.frombuffer(pointers, np.uintp).tolist()
        values = [
            kind.from_address(at).value for kind, at in zip(function.parameters, addresses, strict=True)
        ]

        def run(block, ctaid, tid):
            vars(_thread).update(block=block, tid=tid, ntid=threads, ctaid=ctaid, nctaid=blocks)
            function.run(*values)

        # Backwards, so that a kernel that counts on the CPU's order of rows goes wrong.
        for ctaid in reversed(range(blocks)):
            _shared.fill(POISON)
            block = {"faults": []}
            turns = [functools.partial(run, block, ctaid, tid) for tid in reversed(range(threads))]
            (_side_by_side if function.has_barriers else _in_turn)(turns)
            assert block["faults"] == []
            assert (_shared[shared:] == POISON).all(), "a block wrote past its shared memory"
        return (SUCCESS,)


def _in_turn(turns):
    for turn in turns:
        turn()


def _side_by_side(turns):
    threads = [threading.Thread(target=turn) for turn in turns]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
