"""The examples in docstrings run, and the package stays free of torch."""

import doctest
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import skat_env

PACKAGE = Path(skat_env.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
OPTIONAL_LIBRARIES = {"skat_env.envs.sb3": ["sb3_contrib"]}


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_the_examples_in_docstrings(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for library in OPTIONAL_LIBRARIES.get(module, ()):
        pytest.importorskip(library)
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert (failed, attempted > 0) == (0, True)


def test_neither_the_import_nor_any_public_name_loads_torch():
    script = """
import sys, skat_env
assert "numba" not in sys.modules
from skat_env import *
env().reset()
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
