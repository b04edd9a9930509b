"""The built wheel holds everything, and works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "skat_env": "skat_env",
    "training": "skat_training",
    "configs": "skat_training/configs",
    "checkpoints": "skat_checkpoints",
}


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


def test_the_wheel_trains_and_evaluates_outside_the_checkout(installed, tmp_path):
    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(installed)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    homes = python("-c", "import skat_env, skat_training.configs as c; print(skat_env.__file__, c.__file__)")
    assert homes.count(str(installed)) == 2
    python("-m", "skat_env", "train", "smoke", "--set", "eval_every=0", "--set", "final_eval_deals=0")
    result = json.loads(python("-m", "skat_env", "eval", "runs/smoke", "ppo", "--deals", "50", "--json"))
    assert result["edge_high"] < 0
