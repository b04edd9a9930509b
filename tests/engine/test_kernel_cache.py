"""The compile cache, on tiny kernels in a copy of the package that holds little else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import skat_env
from skat_env.engine.cards import card_points

SOURCES = {
    "__init__.py": "",
    "engine/__init__.py": "",
    "constants/__init__.py": "from skat_env.constants.step import STEP\n",
    "constants/step.py": "STEP = 1\n",
    "helper.py": """
from skat_env.constants import STEP
from skat_env.engine.jit import inner

@inner
def stepped(number):
    return number + STEP
""",
    "main.py": """
from skat_env.helper import stepped
from skat_env.engine.jit import kernel

@kernel
def run(number):
    return stepped(number)
""",
}


class Install:
    def __init__(self, root):
        self.root, self.package = root, root / "skat_env"
        for name, text in SOURCES.items():
            (self.package / name).parent.mkdir(parents=True, exist_ok=True)
            (self.package / name).write_text(text)
        for name in ("files.py", "engine/cache.py", "engine/jit.py"):
            shutil.copy(Path(skat_env.__file__).parent / name, self.package / name)
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
        self.environment |= {"HOME": str(root / "home"), "XDG_CACHE_HOME": str(root / "home" / "cache")}

    def start(self, number=10):
        command = [sys.executable, "-B", "-c", f"from skat_env.main import run; print(run({number}))"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.root, env=self.environment, text=True, **pipes)

    def run(self, number=10):
        return outcome(self.start(number))

    def edit(self, name, old, new):
        (self.package / name).write_text(SOURCES[name].replace(old, new))


def outcome(process):
    """What the kernel returned, and whether it was compiled or came from the cache."""
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    return printed.strip(), "compiled" if "compiling kernels" in errors else "cached"


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_edit_in_any_file_behind_a_kernel_is_noticed(install):
    assert install.run() == ("11", "compiled")
    install.edit("helper.py", "+", "-")
    assert install.run() == ("9", "compiled")
    install.edit("constants/step.py", "1", "2")
    assert install.run() == ("8", "compiled")


@pytest.mark.parametrize(
    "line",
    [
        "import skat_env.engine.types as home",
        "from skat_env.engine.types import STEP",
        "from skat_env.engine import types as home",
    ],
)
def test_an_edit_is_noticed_however_its_file_is_imported(install, line):
    step = "STEP" if "STEP" in line else "home.STEP"
    helper = (
        SOURCES["helper.py"]
        .replace("+ STEP", f"+ {step}")
        .replace("from skat_env.constants import STEP", line)
    )
    (install.package / "helper.py").write_text(helper)
    for number in (1, 2):
        (install.package / "engine/types.py").write_text(f"STEP = {number}\n")
        assert install.run() == (str(10 + number), "compiled")


def test_a_damaged_entry_is_compiled_anew_and_mended(install):
    install.run()
    (entry,) = install.package.rglob("*.nbc")
    whole = entry.read_bytes()
    zeroed_in_the_middle = whole[:300] + bytes(500) + whole[800:]
    for damaged in (whole[: len(whole) // 2], zeroed_in_the_middle):
        entry.write_bytes(damaged)
        assert install.run() == ("11", "compiled")
    assert install.run() == ("11", "cached")


# Permissions do not stop root, so a file stands where each unwritable folder would be.
def test_a_read_only_install_caches_in_the_users_folder(install):
    (install.package / "__pycache__").touch()
    assert [install.run(), install.run()] == [("11", "compiled"), ("11", "cached")]


def test_with_no_writable_folder_kernels_still_run(install):
    (install.package / "__pycache__").touch()
    (install.root / "home").touch()
    assert install.run()[0] == "11"
    assert not list(install.root.rglob("*.nbc"))


def test_processes_that_start_at_once_on_a_cold_cache_all_work_and_keep_each_others_entries(install):
    processes = [install.start(number) for number in (10, 0.5, 10, 0.5)]
    assert [outcome(process)[0] for process in processes] == ["11", "1.5", "11", "1.5"]
    assert [install.run(10), install.run(0.5)] == [("11", "cached"), ("1.5", "cached")]


def test_switching_the_compiler_off_is_explained(install):
    install.environment["NUMBA_DISABLE_JIT"] = "1"
    assert "unset NUMBA_DISABLE_JIT" in install.start().communicate()[1]


def test_calling_an_inner_function_from_python_raises_and_does_not_crash():
    with pytest.raises(TypeError, match="call it from a kernel"):
        card_points(6)
