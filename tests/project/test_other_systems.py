"""Windows and macOS, as far as Linux can stand in for them."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import filelock
import pytest

from skat_env import Game, SkatError, files
from skat_env.records import RecordWriter, read_records, writer
from skat_training.run.folder import RunFolder

ROOT = Path(__file__).parents[2]
QUICK = "--set iterations=2 --set eval_every=0 --set final_eval_deals=0"
COMMANDS = {
    f"train smoke --out 'läufe/日本' {QUICK}": 0,
    "train --out 'läufe/日本' --resume --set iterations=3": 0,
    f"train smoke --out 'läufe/日本' --overwrite {QUICK}": 0,
    "eval 'läufe/日本' random --deals 4 --record games.jsonl --per-deal deals.csv --csv edge.csv": 0,
    "eval 'läufe/日本' random --deals 6 --record games.jsonl --per-deal deals.csv --resume": 0,
    "ladder 'läufe/日本' --deals 4": 0,
    "import games.jsonl --out games.jsonl.gz": 0,
    "replay games.jsonl.gz": 0,
    "play random --seed 1": 0,
    "eval cmd:engine.exe random": 2,
    r"eval 'C:\runs\gone' random": 2,
}


@pytest.mark.parametrize("system", ["win32", "darwin"])
def test_the_source_uses_nothing_that_the_standard_library_lacks_there(system):
    # Without the other libraries mypy is quick, and its other findings mean nothing.
    options = [
        "--config-file=",
        "--no-site-packages",
        "--ignore-missing-imports",
        f"--cache-dir={os.devnull}",
    ]
    command = [sys.executable, "-m", "mypy", "skat_env", "training", "--platform", system, *options]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.search(r"\d{3} source files", report), report
    lacking = re.findall(r".*Module.* has no attribute.*", report)
    refused = ("keeper.py", "program.py") if system == "win32" else ()  # They run a cmd: bot.
    assert [line for line in lacking if not line.partition(":")[0].endswith(refused)] == []


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for Windows with Linux's C library")
def test_the_main_commands_work_with_windows_branches_and_console(tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", ROOT / "tests/support/like_windows.py", *COMMANDS],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        input="quit\r\n",
        capture_output=True,
        encoding="cp1252",
    )
    statuses = [int(status) for status in re.findall(r"^status (\d+): ", done.stdout, re.MULTILINE)]
    assert statuses == [*COMMANDS.values()], done.stderr
    assert "a cmd: bot needs Linux or macOS" in done.stderr
    assert len([*read_records(tmp_path / "games.jsonl.gz")]) == 12


@pytest.mark.parametrize(("refusals", "content"), [(3, "new"), (10**6, "old")])
def test_a_file_that_another_program_holds_is_replaced_once_it_is_free(
    tmp_path, monkeypatch, refusals, content
):
    def replace(source, destination, plain=Path.replace):
        if next(left):
            raise PermissionError(13, "Access is denied", str(source))
        plain(source, destination)

    left = iter(range(refusals, -1, -1))
    (path := tmp_path / "policy.onnx").write_text("old")
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files, "_RETRY_SECONDS", 0)
    with pytest.raises(PermissionError, match=r"/policy\.onnx") if content == "old" else nullcontext():
        files.write_atomically(path, "new")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, content)]


def test_on_windows_the_writers_of_a_record_file_take_turns(tmp_path, monkeypatch):
    def append_unless_another_can(file, content, append=writer._append):
        with pytest.raises(filelock.Timeout):
            writer._turn_to_append(path).acquire(blocking=False)
        append(file, content)

    monkeypatch.setattr(writer, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(writer, "_append", append_unless_another_can)
    RecordWriter(path := tmp_path / "games.jsonl").write(Game.deal(0))
    assert len([*read_records(path)]) == 1


def test_a_runs_input_is_known_under_a_name_that_resolves_to_another(tmp_path):
    # A hard link stands for a name in other letter case, on a disk that ignores case.
    run = shutil.copytree(ROOT / "tests/fixtures/run-v1", tmp_path / "run")
    (other := tmp_path / "RUN.pt").hardlink_to(run / "checkpoint.pt")
    with pytest.raises(SkatError, match="which it would replace"):
        RunFolder(run).check_free(overwrite=True, inputs=[other])
