"""Resolves the extras for each Python that pyproject.toml admits, from metadata alone."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

ROOT = Path(__file__).parents[1]
LINUX, OTHER_SYSTEMS = "x86_64-manylinux_2_28", ("x86_64-pc-windows-msvc", "aarch64-apple-darwin")
README_INSTALL = ("--extra=train", "--extra=web", "--constraints=constraints.txt")
PATIENCE = {"UV_HTTP_TIMEOUT": "180", "UV_HTTP_RETRIES": "8"}  # One of many small requests may be slow.


def resolve(python, system, *options):
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", *options]
    command += [f"--python-version={python}", f"--python-platform={system}", "--only-binary=:all:"]
    command += ["--python", sys.executable, "--quiet", "--no-header", "--no-annotate"]
    environment = PATIENCE | os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    lines = subprocess.check_output(command, cwd=ROOT, env=environment, text=True).split()
    return {name: Version(version) for name, version in (line.split("==") for line in lines)}


def check_cuda(found):
    assert found["numpy"] < Version("2.5"), "numba-cuda calls np.row_stack"
    assert found["nvidia-nvjitlink"] >= found["nvidia-nvvm"], "the linker must know the compiler's output"
    assert not [name for name in found if name.endswith("-cu12")], "torch and the engine share one CUDA"


admitted = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"]
for python in SpecifierSet(admitted).filter(f"3.{minor}" for minor in range(100)):
    check_cuda(resolve(python, LINUX, "--extra=train", "--extra=cuda"))
    check_cuda(resolve(python, LINUX, "--extra=cuda", "--resolution=lowest-direct"))
    check_cuda(resolve(python, LINUX, "--extra=cuda", *README_INSTALL))
    for system in OTHER_SYSTEMS:
        resolve(python, system, *README_INSTALL)
    print(f"The extras resolve on Python {python}.")
