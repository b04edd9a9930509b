"""Signals, workers and file descriptors, which only a command in its own process can show."""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from skat_env.evaluation import run_ladder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's signals and C library")

TESTS = Path(__file__).parents[1]
SKAT = Path(sys.executable).with_name("skat")


@pytest.fixture
def start(tmp_path):
    started = []

    def heed_signals():  # A background job ignores them.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    def run(line, python=(SKAT,)):
        process = subprocess.Popen(
            [sys.executable, *python, *line.split()],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(TESTS / "support")},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=heed_signals,
        )
        started.append(process)
        return process

    yield run
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def hung_bots(process, folder, count):
    while len(signed_in := list(folder.glob("*.pid"))) < count:
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    return [psutil.Process(int(file.stem)) for file in signed_in]


def is_alive(worker):
    with contextlib.suppress(psutil.NoSuchProcess):
        return worker.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_busy_workers_and_keeps_finished_pairings(start, tmp_path, number):
    for name in ("random", "signal", "pickle", "csv"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    process = start("ladder random heuristic evaluation_bots:InWorker --deals 300 --workers 2")
    workers = hung_bots(process, tmp_path, 2)
    os.killpg(process.pid, number)
    err = process.communicate()[1]
    assert process.returncode == 128 + number
    assert "Traceback" not in err
    assert "the same command goes on" in err
    assert not any(map(is_alive, workers))
    assert run_ladder(["random", "heuristic"], 300, keep=tmp_path / "ladder.pairings").reused == 1
    assert not (tmp_path / "ran").exists(), "a file in the working folder was taken for a standard module"


def test_python_m_runs_no_file_of_the_working_folder_as_a_standard_module(start, tmp_path):
    (tmp_path / "random.py").write_text("raise ImportError")
    out, _ = start("eval random random --deals 1 --csv -", python=("-m", "skat_env")).communicate()
    assert out.startswith("format,")


def test_a_second_ctrl_c_ends_a_bot_that_hangs_in_native_code(start, tmp_path):
    process = start("eval evaluation_bots:HangsAtOnce random")
    hung_bots(process, tmp_path, 1)
    status = Path(f"/proc/{process.pid}/status")
    while "sleeping" not in status.read_text():
        time.sleep(0.02)
    for _ in range(2):
        process.send_signal(signal.SIGINT)
        time.sleep(0.3)  # Two signals that wait together count as one.
    assert process.wait(60) == -signal.SIGINT


def test_sigterm_ends_a_bot_that_swallows_errors(start, tmp_path):
    script = "from skat_env.cli import main, stopping; stopping.GRACE_SECONDS = 0.1; main()"
    process = start("eval evaluation_bots:SwallowsErrors random", python=("-c", script))
    hung_bots(process, tmp_path, 1)
    process.terminate()
    assert process.wait(60) == 128 + signal.SIGTERM


def test_a_second_ctrl_c_ends_a_hung_bot_without_linuxs_help_too(start, tmp_path):
    script = (
        "from skat_env.cli import main, stopping; stopping.GRACE_SECONDS = 0.1; "
        "stopping.handle_only_once = lambda number: None; main()"
    )
    process = start("eval evaluation_bots:HangsWithoutTheLock random", python=("-c", script))
    hung_bots(process, tmp_path, 1)
    status = Path(f"/proc/{process.pid}/status")
    while "sleeping" not in status.read_text():
        time.sleep(0.02)
    for _ in range(2):
        process.send_signal(signal.SIGINT)
        time.sleep(0.3)
    assert process.wait(60) == 128 + signal.SIGINT


def test_json_is_one_object_whoever_prints_and_whenever(start):
    out, err = start("eval evaluation_bots:PrintsNatively random --deals 2 --json").communicate()
    assert json.loads(out)["deals"] == 2
    assert {"from C", "from a child", "from Python at exit", "from C at exit"} <= set(err.splitlines())


def serve(start, bot):
    process = start(f"serve --host 127.0.0.1 --port 0 --bot x={bot} --hint-bot random --search-seconds 600")
    return process, int(re.search(r":(\d+)/", process.stdout.readline())[1])


def test_a_worker_that_hangs_in_native_code_ends_with_a_killed_server(start, tmp_path):
    process, port = serve(start, "evaluation_bots:HoldsTheLock")
    request = json.loads((TESTS / "fixtures/act-v1.json").read_text())["request"] | {"bot": "x"}
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as client:
        client.request("POST", "/api/v1/act", json.dumps(request), {"content-type": "application/json"})
        workers = hung_bots(process, tmp_path, 1)
        process.kill()
    process.communicate(timeout=60)  # Every child holds these pipes open while it lives.
    assert not any(map(is_alive, workers))


def test_a_stalled_client_does_not_keep_the_server_from_stopping(start):
    process, port = serve(start, "random")
    with socket.create_connection(("127.0.0.1", port)) as client:
        client.sendall(
            b"POST /api/v1/act HTTP/1.1\r\nhost: 127.0.0.1\r\n"
            b"expect: 100-continue\r\ncontent-length: 9\r\n\r\n"
        )
        assert b"100" in client.recv(100)
        process.send_signal(signal.SIGHUP)
        err = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in err) == (0, False)
