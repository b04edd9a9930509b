"""Every row kernel compiles for an H100, and gives the CPU's bytes on a mock driver. No GPU is needed."""

import ast
import importlib
import re
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from training_runs import tiny, trainer_for

import skat_env
import skat_training
from skat_env import BatchEnv, SkatError
from skat_env.encoding.encodings import INPUT_ENCODINGS
from skat_env.engine.jit import each_row, kernel, write_row
from skat_env.envs import tensor_batch
from skat_env.game import Tables, find_ruleset
from skat_env.tensors import as_tensor, checking_launches, encodings, has_cuda_engine, launch, trials
from skat_training.ppo import trainer

if not has_cuda_engine():
    pytest.skip("the cuda extra is not installed", allow_module_level=True)

from mock_gpu import MockDriver

from skat_env.tensors import cuda

launching = sys.modules["skat_env.tensors.launch"]
RULESETS = ["dealer-declares", "tournament"]
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def second_gpu():
    """Its driver, and each kernel that has been compiled for it."""
    gpu = SimpleNamespace(driver=MockDriver(), kernels={})
    compile_kernel = cuda.compile_kernel

    def noting(kernel, types, capability):
        compiled = compile_kernel(kernel, types, capability)
        gpu.driver.compiled[compiled.cubin] = gpu.kernels[kernel, types] = compiled
        return compiled

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cuda, "driver", gpu.driver)
        patch.setattr(cuda, "compile_kernel", noting)
        patch.setattr(torch._C, "_cuda_getCurrentRawStream", lambda index: 70 + index, raising=False)
        launching._gpu_launcher.cache_clear()
        yield gpu
    launching._gpu_launcher.cache_clear()


@pytest.fixture
def gpu(second_gpu, monkeypatch):
    """All tensors pass for the mock GPU's."""
    monkeypatch.setattr(launching, "_device_of", lambda kernel, arguments: torch.device("cuda", 1))
    second_gpu.driver.launches.clear()
    return second_gpu


def row_kernels():
    for package in (skat_env, skat_training):
        folder = Path(package.__path__[0])
        for path in folder.rglob("*.py"):
            module = ".".join([package.__name__, *path.relative_to(folder).with_suffix("").parts])
            for function in ast.walk(ast.parse(path.read_text("utf-8"))):
                calls = (ast.unparse(node.func) for node in ast.walk(function) if isinstance(node, ast.Call))
                if isinstance(function, ast.FunctionDef) and any(
                    re.search(r"\beach_row$", call) for call in calls
                ):
                    yield getattr(importlib.import_module(module), function.name)


def use_every_kernel(ruleset):
    for dtype in ("float32", "uint8"):
        batch = BatchEnv(
            37,
            0,
            "match",
            {"win": 1, "points": 0.3, "score": 0.7},
            1,
            dtype,
            max_rounds=2,
            ruleset=ruleset,
            device="cpu",
        )
        batch.reset()
        for _ in range(75 if dtype == "float32" else 5):
            batch.step(batch.sample_actions())
        batch.state(), batch.hidden_cards()
    batch.step(torch.full((37,), -1))
    records = {"dealer-declares": "records-v1.jsonl", "tournament": "records-tournament-v1.jsonl"}
    BatchEnv(37, 0, starts=FIXTURES / records[find_ruleset(ruleset).name], device="cpu").reset()

    tables = as_tensor(batch.tables.structs)
    for names in (INPUT_ENCODINGS, ["observation"]):
        encodings.encode_inputs(encodings.mover_views(tables), find_ruleset(ruleset), names)
    trainer_for(tiny(ruleset=ruleset, action_values=True, order_features=True)).iterate()


def test_every_row_kernel_compiles_and_gives_the_bytes_of_the_cpu(gpu):
    with checking_launches():
        for ruleset in RULESETS:
            use_every_kernel(ruleset)
    wanted = set(row_kernels())
    assert len(wanted) > 20
    assert wanted - {kernel for kernel, _ in gpu.kernels} == set()
    for compiled in gpu.kernels.values():
        assert ".target sm_90" in compiled.ptx
        # The assembler may fuse what has no rounding mode, and libdevice rounds otherwise than the CPU.
        assert not re.findall(r"\b(?:fma|mad)\.\S*f\d\d|\b(?:add|sub|mul)\.f\d\d|\.approx", compiled.ptx)
        assert not re.findall(r"\.extern \.func", compiled.ptx)


@kernel
def scale(numbers, weights, offset, results):
    for row in each_row(len(numbers)):
        results[row, 1] = numbers[row] * weights[0] + weights[1] + offset


@kernel
def running_totals(numbers):
    for row in each_row(len(numbers) - 1):
        numbers[row + 1] += numbers[row]


@kernel
def count_up(first, row):
    for column in range(len(row)):
        row[column] = first + column


@kernel
def number_entries(array):
    for row in each_row(len(array)):
        write_row(count_up, row * array.shape[1], array, row)


@kernel
def shift_one(counts):
    for row in each_row(len(counts)):
        counts[row] = 1 << counts[row]


def test_the_mock_shifts_as_a_gpu_does(gpu):
    launch(shift_one, counts := torch.tensor([3, 64, -1]))
    assert counts.tolist() == [8, 0, 0]


def test_a_launch_takes_the_devices_context_and_torchs_stream(gpu):
    numbers, results = torch.arange(5), torch.zeros(5, 2, dtype=torch.float64)
    launch(scale, numbers[2:], (0.5, 0.25), -(2**40), results[1:4])
    assert results[:, 1].tolist() == [0, 1.25 - 2**40, 1.75 - 2**40, 2.25 - 2**40, 0]
    assert (gpu.driver.launches, gpu.driver.contexts) == ([("context 1", 71)], [])


def test_other_argument_types_get_a_kernel_of_their_own(gpu):
    for dtype, offset in ((torch.int64, 1), (torch.float32, 1), (torch.float32, 0.5)):
        results = torch.zeros(3, 2)
        launch(scale, torch.arange(3, dtype=dtype), (2.0, 0.0), offset, results)
        assert results[:, 1].tolist() == [offset, 2 + offset, 4 + offset]


def test_no_rows_make_no_launch(gpu):
    launch(running_totals, torch.zeros(0))
    assert gpu.driver.launches == []


@pytest.mark.parametrize("rows", [1, 32, 33, 150])
@pytest.mark.parametrize("width", [3, 500])
def test_a_grid_that_is_too_small_strides_over_the_rows(gpu, monkeypatch, rows, width):
    monkeypatch.setattr(cuda, "MOST_BLOCKS", 2)
    array = torch.full((rows + 1, width), -1.0)
    launch(number_entries, array[:rows])
    assert array.ravel().tolist() == [*range(rows * width), *[-1] * width]


def test_an_error_of_the_driver_is_raised_and_leaves_no_context_behind(gpu):
    with pytest.raises(SkatError, match="cuLaunchKernel with CUDA_ERROR_INVALID_VALUE"):
        launch(number_entries, torch.zeros(1, 2000))
    assert gpu.driver.contexts == []


def test_checking_names_the_kernel_whose_results_differ(gpu):
    with (
        pytest.raises(SkatError, match=r"running_totals gives other `numbers` on cuda:1"),
        checking_launches(),
    ):
        launch(running_totals, torch.ones(4))
    launch(running_totals, numbers := torch.ones(4))
    assert numbers.tolist() == [1, 2, 2, 2]


def test_a_batch_refuses_a_gpu_that_differs(gpu, monkeypatch):
    def run_and_flip_a_bit(kernel, arguments, run=launching._run_on_cpu):
        run(kernel, arguments)
        if kernel.__name__ == "act":
            arguments[0][-1, -1] ^= 1

    monkeypatch.setattr(launching, "_run_on_cpu", run_and_flip_a_bit)
    with pytest.raises(SkatError, match="act gives other `tables`"):
        tensor_batch.check_against_cpu.__wrapped__(
            torch.device("cpu"), find_ruleset(RULESETS[0]), np.dtype("uint8")
        )


def test_a_trainer_refuses_a_gpu_that_differs_and_else_is_unchanged_by_the_check(gpu, monkeypatch):
    def run_and_flip_a_bit(kernel, arguments, run=launching._run_on_cpu):
        run(kernel, arguments)
        if kernel.__name__ == "advance":
            arguments[0][0, -1] ^= 1

    unchecked = trainer_for(tiny(tables=8))
    monkeypatch.setattr(trainer, "with_engine", lambda device: replace(device, runs_ahead=True))
    checked = trainer_for(tiny(tables=8))
    loss = unchecked.iterate()["ppo/value_loss"]  # By the sparse twins, which round differently.
    assert checked.iterate()["ppo/value_loss"] == pytest.approx(loss, rel=1e-4)
    monkeypatch.setattr(launching, "_run_on_cpu", run_and_flip_a_bit)
    with pytest.raises(SkatError, match="advance gives other `tables`"):
        trainer_for(tiny())


def test_the_engines_trial_launches_kernels_and_names_what_goes_wrong(gpu, monkeypatch):
    def cause():
        return trials._cause_of_failure(trials._observe_tables, torch.device("cpu"))

    def lack_nvvm(*arguments):
        raise cuda.cuda.cudadrv.error.NvvmSupportError("libNVVM cannot be found.\nDo this and that.")

    assert (cause(), len(gpu.driver.launches)) == ("", 3)
    monkeypatch.setattr(launching, "_run_on_cpu", lambda kernel, arguments: None)
    assert "write_mover_views gives other" in cause()
    launching._gpu_launcher.cache_clear()
    monkeypatch.setattr(cuda, "compile_kernel", lack_nvvm)
    assert cause() == "NvvmSupportError: libNVVM cannot be found."


def test_a_struct_is_copied_by_words(gpu):
    encodings.mover_views(as_tensor(Tables(3).structs))
    (ptx,) = (each.ptx for (kernel, _), each in gpu.kernels.items() if kernel.__name__ == "write_mover_views")
    assert len(re.findall(r"st\.global\.\w64", ptx)) >= 18
