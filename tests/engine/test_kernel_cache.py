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
HOLD_THE_COMPILE = """
import sys
from numba.core import event
listener = event.RecordingListener()
listener.on_start = lambda _: (print("compiling", flush=True), sys.stdin.read())
event.register("numba:compile", listener)
"""
SAY_WHEN_WAITING = """
from numba.core import event
from skat_env.engine.cache import COMPILE_EVENT
listener = event.RecordingListener()
listener.on_start = lambda _: print("waiting", flush=True)
event.register(COMPILE_EVENT, listener)
"""
# Permissions do not stop root.
READ_ONLY = """
import tempfile
def refuse(dir, make=tempfile.TemporaryFile):
    if {name!r} in dir.parts:
        raise PermissionError
    return make(dir=dir)
tempfile.TemporaryFile = refuse
"""


class Install:
    def __init__(self, root):
        self.root, self.package = root, root / "skat_env"
        for name, text in SOURCES.items():
            (self.package / name).parent.mkdir(parents=True, exist_ok=True)
            (self.package / name).write_text(text)
        for name in (
            "errors.py",
            "files.py",
            "lazy.py",
            "engine/cache.py",
            "engine/compiler.py",
            "engine/jit.py",
        ):
            shutil.copy(Path(skat_env.__file__).parent / name, self.package / name)
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
        self.environment |= {"HOME": str(root / "home"), "XDG_CACHE_HOME": str(root / "home" / "cache")}

    def start(self, number=10, first="", stderr=subprocess.PIPE):
        script = f"from skat_env.main import run\n{first}\nprint(run({number}), len(run.stats.cache_misses))"
        options = {"cwd": self.root, "env": self.environment, "text": True, "stdin": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", script], stdout=subprocess.PIPE, stderr=stderr, **options
        )

    def run(self, number=10, first=""):
        return outcome(self.start(number, first))

    def start_and_hold(self, **options):
        """A process that has begun to compile, and goes on when its input ends."""
        process = self.start(first=HOLD_THE_COMPILE, **options)
        assert process.stdout.readline() == "compiling\n"
        return process

    def edit(self, name, old, new):
        (self.package / name).write_text(SOURCES[name].replace(old, new))


def outcome(process):
    """What the kernel returned, and whether it was compiled or came from the cache."""
    printed, errors = process.communicate()
    assert (process.returncode, errors or "") == (0, "")
    result, misses = printed.split()[-2:]
    return result, "compiled" if int(misses) else "cached"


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


@pytest.mark.parametrize("folder", ["__pycache__", "shared"])
def test_a_cache_that_has_become_read_only_is_still_read_and_new_entries_go_elsewhere(install, folder):
    if folder == "shared":
        install.environment["NUMBA_CACHE_DIR"] = str(install.root / folder)
    install.run()
    read_only = READ_ONLY.format(name=folder)
    runs = [install.run(number, read_only) for number in (10, 0.5, 0.5)]
    assert runs == [("11", "cached"), ("1.5", "compiled"), ("1.5", "cached")]
    assert sorted(folder in entry.parts for entry in install.root.rglob("*.nbc")) == [False, True]


def test_a_chosen_folder_is_the_only_one_and_serves_an_install_at_another_path(install, tmp_path):
    other = Install(tmp_path / "other")
    install.run()
    for each in (install, other):
        each.environment["NUMBA_CACHE_DIR"] = str(tmp_path / "shared")
    assert [install.run(), other.run()] == [("11", "compiled"), ("11", "cached")]


def test_another_cpu_gets_an_entry_of_its_own(install):
    install.run()
    install.environment["NUMBA_CPU_NAME"] = "generic"
    assert install.run() == ("11", "compiled")
    del install.environment["NUMBA_CPU_NAME"]
    assert install.run() == ("11", "cached")


def test_while_one_process_compiles_a_kernel_another_waits_and_loads_it_and_a_third_compiles_another(install):
    first, second = install.start_and_hold(), install.start(first=SAY_WHEN_WAITING)
    assert second.stdout.readline() == "waiting\n"
    assert install.run(0.5) == ("1.5", "compiled")
    assert [outcome(first), outcome(second)] == [("11", "compiled"), ("11", "cached")]
    assert install.run(0.5) == ("1.5", "cached")


def test_a_process_that_is_stuck_or_killed_in_a_compile_keeps_nobody_waiting(install):
    patience = "from skat_env.engine import cache; cache._PATIENCE_SECONDS = {}"
    with install.start_and_hold() as stuck:
        assert install.run(first=patience.format(0.1)) == ("11", "compiled")
        stuck.kill()
    next(install.package.rglob("*.nbc")).unlink()
    assert install.run(first=patience.format(-1)) == ("11", "compiled")  # It would wait for ever.


@pytest.mark.skipif(sys.platform == "win32", reason="there are no pseudo-terminals")
def test_a_terminal_hears_of_compiling_once_from_all_processes(install):
    screen, terminal = os.openpty()
    first = install.start_and_hold(stderr=terminal)
    assert outcome(install.start(0.5, "run(True)", terminal)) == ("1.5", "compiled")
    assert [outcome(first), outcome(install.start(stderr=terminal))] == [("11", "compiled"), ("11", "cached")]
    assert os.read(screen, 4096).count(b"compiling kernels") == 1
    os.close(screen)
    os.close(terminal)


def test_a_kernel_that_is_sent_to_another_process_comes_from_the_cache(install):
    install.run(first="import pickle; pickle.dump(run, open('sent', 'wb'))")
    assert install.run(first="import pickle; run = pickle.load(open('sent', 'rb'))") == ("11", "cached")


def test_switching_the_compiler_off_is_explained(install):
    install.environment["NUMBA_DISABLE_JIT"] = "1"
    assert "unset NUMBA_DISABLE_JIT" in install.start().communicate()[1]


def test_calling_an_inner_function_from_python_raises_and_does_not_crash():
    with pytest.raises(TypeError, match="call it from a kernel"):
        card_points(6)
