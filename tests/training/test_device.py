"""Choosing a device, on GPUs that torch lists but that do not exist."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import faulty_gpus
import numba
import pytest
import torch
from torch import nn

from skat_env import BatchEnv, SkatError
from skat_env.tensors import trials
from skat_training import imitate, resume, train
from skat_training.machine.device import CPU, Device, pick_device, with_engine

launching = sys.modules["skat_env.tensors.launch"]
GPU, HOST = torch.device("cuda", 1), torch.device("cpu")
FIXTURES = Path(__file__).parents[1] / "fixtures"
TOO_OLD = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture(autouse=True)
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    yield
    trials.try_torch.cache_clear()
    trials.try_engine.cache_clear()


@pytest.fixture
def causes(monkeypatch):
    """What each trial finds, by its name. By default it passes."""
    found = {}
    monkeypatch.setattr(trials, "_cause_of_failure_in_child", lambda trial, _: found.get(trial.__name__))
    monkeypatch.setattr(launching, "has_cuda_engine", lambda: True)
    monkeypatch.setattr(launching, "version", lambda name: "0.30.4")
    monkeypatch.setattr(numba.config, "DISABLE_CUDA", 0)
    return found


def test_auto_leaves_a_gpu_that_fails_in_a_process_of_its_own(capsys):
    assert pick_device("auto") == HOST
    assert f"Using the CPU: torch {torch.__version__} fails on cuda:0 (" in capsys.readouterr().err


def test_auto_takes_the_ranks_gpu_once_it_works(causes, capsys):
    causes["_learn_a_step"] = "all CUDA-capable devices are busy"
    assert pick_device("auto", local_rank=1) == HOST
    assert "fails on cuda:1 (all CUDA-capable devices are busy)" in capsys.readouterr().err
    causes.clear()
    assert (pick_device("auto", local_rank=1), capsys.readouterr().err) == (GPU, "")


@pytest.mark.parametrize(
    ("driver", "is_available"), [(None, False), ("/bin/nvidia-smi", False), (None, True)]
)
def test_a_gpu_that_torch_cannot_see_is_mentioned(monkeypatch, capsys, driver, is_available):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: is_available)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr("shutil.which", lambda name: driver)
    assert pick_device("auto") == HOST
    assert ("finds 0 GPUs" in capsys.readouterr().err) == bool(driver or is_available)


@pytest.mark.parametrize(("name", "message"), [("cuda:2", "finds 2 GPUs"), ("gpu", "unknown device")])
def test_a_device_that_is_not_there_is_refused(name, message):
    with pytest.raises(SkatError, match=message):
        pick_device(name)


def test_torchs_trial_checks_its_result_even_where_gradients_are_off(monkeypatch):
    with torch.inference_mode():
        assert trials._cause_of_failure(trials._learn_a_step, HOST) == ""
    gradients = iter([torch.zeros(8, 8), torch.ones(8, 8)])
    monkeypatch.setattr(trials, "_gradient", lambda weights: next(gradients))
    assert "another gradient" in trials._cause_of_failure(trials._learn_a_step, HOST)


def test_a_trial_may_print_crash_or_hang(monkeypatch):
    assert trials._cause_of_failure_in_child(faulty_gpus.chatter, GPU) == ""
    crashed = trials._cause_of_failure_in_child(faulty_gpus.crash, GPU)
    assert crashed == "its trial crashed with status 3: LLVM ERROR: out of memory"
    monkeypatch.setattr(trials, "_SECONDS", 0)
    assert "no answer" in trials._cause_of_failure_in_child(faulty_gpus.chatter, GPU)


def test_a_process_that_is_on_the_gpu_makes_the_trial_itself(causes, monkeypatch):
    def fail(gpu):
        raise RuntimeError("CUDA error: an illegal memory access was encountered\nFor debugging, ...")

    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda gpu: 512)
    monkeypatch.setattr(trials, "_learn_a_step", fail)
    with pytest.raises(SkatError, match=r"illegal memory access was encountered\); use --device cpu"):
        pick_device("cuda")


def test_a_named_gpu_that_fails_is_refused_before_any_file_is_touched(causes, tmp_path):
    def contents():
        return {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}

    earlier = shutil.copytree(FIXTURES / "run-v1", tmp_path / "earlier")
    before, causes["_learn_a_step"] = contents(), TOO_OLD
    for attempt in (
        lambda: train("smoke", tmp_path / "new", device="cuda"),
        lambda: train("smoke", earlier, device="cuda", overwrite=True),
        lambda: resume(earlier, {"iterations": 1000}, device="cuda"),
        lambda: imitate(FIXTURES / "records-v1.jsonl", earlier, device="cuda", overwrite=True),
        lambda: BatchEnv(4, device="cuda"),
    ):
        with pytest.raises(SkatError, match=TOO_OLD):
            attempt()
    assert contents() == before


def test_the_tables_go_to_a_gpu_on_which_the_engine_works(causes, capsys):
    device = with_engine(Device(GPU))
    assert (device.engine, device.runs_ahead, capsys.readouterr().err) == (GPU, True, "")
    assert with_engine(CPU) == CPU


@pytest.mark.parametrize(
    ("owner", "name", "value", "message"),
    [
        (launching, "has_cuda_engine", lambda: False, "needs the cuda extra"),
        (launching, "version", lambda name: "0.30.3", "not work with numba-cuda 0.30.3"),
        (launching, "version", lambda name: "0.31.0rc1", "not work with numba-cuda 0.31"),
        (numba.config, "DISABLE_CUDA", 1, "NUMBA_DISABLE_CUDA"),
        (trials, "_cause_of_failure_in_child", lambda *_: "no NVVM", "engine fails on cuda:1 .no NVVM"),
    ],
)
def test_otherwise_they_stay_on_the_cpu(causes, monkeypatch, capsys, owner, name, value, message):
    monkeypatch.setattr(owner, name, value)
    with pytest.raises(SkatError, match=message) as refusal:
        BatchEnv(4, device="cuda:1")
    assert with_engine(Device(GPU)) == Device(GPU)
    assert capsys.readouterr().err == f"The games stay on the CPU: {refusal.value}\n"


@dataclass(frozen=True)
class PretendedGpu(Device):
    def send(self, array):
        return array


class FusedAttention(nn.Module):
    """Tells whether torch may choose a kernel that takes at most 65,535 rows."""

    def forward(self, observation):
        cuda = torch.backends.cuda
        return cuda.flash_sdp_enabled() or cuda.mem_efficient_sdp_enabled() or cuda.cudnn_sdp_enabled()


@pytest.mark.filterwarnings("ignore:.*CUDA is not available")
def test_no_batch_is_too_large_for_its_attention_kernel():
    device = PretendedGpu(GPU)
    with_spare_row = device.rows_per_call + 1
    for rows, is_fused in ((65_536, False), (with_spare_row, True)):
        assert device.run(FusedAttention(), observation=torch.empty(rows, 0)) == is_fused
