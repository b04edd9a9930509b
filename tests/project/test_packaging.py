"""The built wheel holds everything, and works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from training_runs import same_weights, wait_for

from skat_training.run.folder import read_checkpoint

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "skat_env": "skat_env",
    "training": "skat_training",
    "configs": "skat_training/configs",
    "checkpoints": "skat_checkpoints",
}
NETWORK = """\
from torch import nn

class Net(nn.Module):
    def __init__(self, observation_size, num_actions, width):
        super().__init__()
        hidden = nn.Linear(observation_size, width), nn.LayerNorm(width), nn.ReLU(), nn.Dropout(0.1)
        self.layers = nn.Sequential(*hidden, nn.Linear(width, num_actions))

    def forward(self, observation):
        return self.layers(observation)
"""
CONFIG = """\
base = "smoke"
actor = "my_nets:Net"
actor_args = { width = 64 }
iterations = 30
tables = 256
minibatches = 4
checkpoint_every = 5
eval_every = 0
final_eval_deals = 0
"""
# One process for several commands, since each would import torch and trace the network again.
COMMANDS = """
import shlex, sys, skat_env.cli, skat_training.configs
assert skat_env.__file__.startswith(sys.argv[1]) and skat_training.configs.__file__.startswith(sys.argv[1])
for command in sys.argv[2:]:
    assert not skat_env.cli.app(shlex.split(command), standalone_mode=False)
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for folder in PACKAGES:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    zipfile.ZipFile(next((source / "dist").glob("*.whl"))).extractall(site)
    return site


def test_the_wheel_holds_every_file_of_the_packages(installed):
    wanted = {
        Path(package, file.relative_to(ROOT / folder))
        for folder, package in PACKAGES.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts and file.name != "README.md"
    }
    assert {file for file in wanted if not (installed / file).is_file()} == set()
    assert not (installed / "training").exists()


def test_a_users_network_trains_resumes_and_plays_without_its_source(installed, tmp_path):
    def skat(*commands):
        arguments = [sys.executable, "-P", "-B", "-c", COMMANDS, str(installed), *commands]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(installed)}, **pipes
        )

    def output_of(process):
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return output

    (tmp_path / "my_nets.py").write_text(NETWORK)
    (tmp_path / "mine.toml").write_text(CONFIG)
    train = "train mine.toml --device cpu --resume --out"
    with skat(f"{train} cut") as killed:
        wait_for(tmp_path / "cut/checkpoint.pt", killed)
        killed.kill()
    assert read_checkpoint(tmp_path / "cut").iteration < 30
    output_of(skat(f"{train} cut", f"{train} whole", "export cut --out mine.onnx --trust-code"))
    assert same_weights(read_checkpoint(tmp_path / "cut"), read_checkpoint(tmp_path / "whole"))

    (tmp_path / "my_nets.py").unlink()
    assert (
        json.loads(output_of(skat("eval mine.onnx random --deals 1000 --workers 1 --json")))["edge_low"] > 10
    )
