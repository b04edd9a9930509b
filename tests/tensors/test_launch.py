"""What `launch` refuses, and what it leaves unloaded."""

import subprocess
import sys

import pytest
import torch

from skat_env import SkatError
from skat_env.engine.many import write_masks
from skat_env.engine.state import VIEW
from skat_env.tensors import launch


@pytest.mark.parametrize(
    ("device", "masks", "message"),
    [
        ("cpu", torch.zeros(37, 2, dtype=torch.int8).T, "write_masks must be contiguous"),
        ("meta", torch.zeros(2, 37, dtype=torch.int8), "all on one device"),
        ("meta", torch.zeros(2, 37, dtype=torch.int8, device="meta"), "not on meta"),
    ],
)
def test_tensors_that_a_kernel_cannot_take_are_refused(device, masks, message):
    with pytest.raises(SkatError, match=message):
        launch(write_masks, torch.zeros(2, VIEW.itemsize, dtype=torch.uint8, device=device), masks)


def test_the_cpu_never_loads_numba_cuda():
    script = """
import sys, skat_env
skat_env.BatchEnv(2).reset()
assert "torch" not in sys.modules
skat_env.BatchEnv(2, device="cpu").reset()
skat_env.tensors.has_cuda_engine()
assert not {"numba.cuda", "numba_cuda", "skat_env.tensors.cuda"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
