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

from skat_env import load_bot
from skat_training.run.folder import read_checkpoint

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "skat_env": "skat_env",
    "training": "skat_training",
    "configs": "skat_training/configs",
    "checkpoints": "skat_checkpoints",
}
EXAMPLE = "sequence_model.py --out cut --iterations 20 --tables 64 --deals 2"
# One process for several commands, since each would import torch and trace the network again.
COMMANDS = """
import runpy, shlex, sys, skat_env.cli, skat_training.configs
assert skat_env.__file__.startswith(sys.argv[1]) and skat_training.configs.__file__.startswith(sys.argv[1])
for command in sys.argv[2:]:
    sys.argv = shlex.split(command)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__") if ".py" in sys.argv[0] else skat_env.cli.main()
    except SystemExit as ending:
        assert not ending.code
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


def test_the_sequence_example_trains_resumes_and_searches_without_its_source(installed, tmp_path):
    def start(*commands):
        arguments = [sys.executable, "-P", "-B", "-c", COMMANDS, str(installed), *commands]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(installed)}, **pipes
        )

    def output_of(process):
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return output

    source = Path(shutil.copy(ROOT / "examples/sequence_model.py", tmp_path))
    assert len(source.read_text().splitlines()) < 100
    with start(EXAMPLE) as killed:
        wait_for(tmp_path / "cut/checkpoint.pt", killed)
        killed.kill()
    assert read_checkpoint(tmp_path / "cut").iteration < 20
    commands = "skat train cut/config.toml --out whole", "skat export cut --out mine.onnx --trust-code"
    assert "With search: " in output_of(start(EXAMPLE, *commands))
    assert same_weights(read_checkpoint(tmp_path / "cut"), read_checkpoint(tmp_path / "whole"))

    source.unlink()
    assert load_bot(tmp_path / "mine.onnx").output_names == ("logits", "values", "hidden_cards")
    result = json.loads(output_of(start("skat eval mine.onnx random --deals 1000 --workers 1 --json")))
    assert result["edge_low"] > 10
