"""What pyproject.toml's bounds and the Makefile promise, as far as the installed versions can show it."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from torch import nn
from torch.overrides import TorchFunctionMode
from training_runs import tiny

from skat_env.game import Tables
from skat_env.tensors.launch import NUMBA_CUDA_VERSIONS
from skat_training.networks import actor_logits, new_actor

ROOT = Path(__file__).parents[2]


class NotingIntegers(TorchFunctionMode):
    """Notes arithmetic between a parameter and a Python int."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        name = function.__name__.strip("_")
        if name.endswith(("add", "sub", "mul", "div", "pow")) and {nn.Parameter, int} <= {
            *map(type, arguments)
        }:
            self.found.append(name)
        return function(*arguments, **keywords or {})


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_the_built_in_actor_does_nothing_that_torch_before_2_12_cannot_export(ruleset):
    actor = new_actor(tiny(ruleset=ruleset, order_features=True))
    with NotingIntegers() as noting:
        actor_logits(actor, Tables(4, seed=0, ruleset=ruleset).views())
        assert noting.found == []
        next(actor.parameters()) / 2
    assert noting.found == ["div"]


def test_the_engine_admits_the_numba_cuda_of_the_cuda_extra():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    first, end = (".".join(map(str, version)) for version in NUMBA_CUDA_VERSIONS)
    assert f"numba-cuda[cu13]>={first},<{end}" in extras["cuda"]


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_make_train_shows_its_install_and_ignores_the_tests_cuda_extra(tmp_path, monkeypatch):
    for variable in ("MAKEFLAGS", "NUMBA_DISABLE_CUDA"):
        monkeypatch.delenv(variable, raising=False)
    plan = subprocess.check_output(["make", "-n", "train", f"VENV={tmp_path}"], cwd=ROOT, text=True)
    (install,) = (line for line in plan.splitlines() if "pip install" in line)
    assert not {"-q", "--quiet", "-U", "--upgrade"} & set(install.split())
    assert f"NUMBA_DISABLE_CUDA=1 {tmp_path}/bin/skat train" in plan
