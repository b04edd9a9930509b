"""Signals, and league bots that hang or fail."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from training_runs import LEAGUE, same_weights, tiny

from skat_training import resume, train
from skat_training.errors import TrainingError
from skat_training.run.folder import read_checkpoint

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

CONFIG = tiny(**LEAGUE, mode="match", target=100, checkpoint_every=100)
WITH_A_BOT = tiny(
    league_share=0.5,
    snapshot_every=1,
    snapshot_share=0,
    league_bots=["training_runs:Dice"],
    checkpoint_every=100,
)
DEAF_BOT = """
import runpy, sys, time
with runpy.run_path(sys.argv[1])["noting_signals"](may_hang=True):
    print("ready", flush=True)
    sum(range(int(sys.argv[2])))
    for _ in range(600):
        try:
            time.sleep(1)
        except KeyboardInterrupt:
            pass
"""


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(CONFIG, tmp_path_factory.mktemp("whole")).checkpoint


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGXCPU"])
def test_a_polite_signal_saves_a_run_that_resumes_exactly(tmp_path, unbroken, name, request):
    number = getattr(signal, name)
    earlier = signal.signal(number, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(number, earlier))

    def send(trainer, _):
        assert signal.getsignal(number) != signal.SIG_DFL
        if trainer.iteration == 1:
            signal.raise_signal(number)

    assert not train(CONFIG, tmp_path, callback=send).is_finished
    assert (read_checkpoint(tmp_path).iteration, signal.getsignal(number)) == (2, signal.SIG_DFL)
    assert same_weights(resume(tmp_path).checkpoint, unbroken)


def test_a_hangup_is_ignored_under_nohup(tmp_path, request):
    earlier = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, earlier))
    assert train(tiny(), tmp_path, callback=lambda *_: signal.raise_signal(signal.SIGHUP)).is_finished


def hang(*_):
    for delay in (0, 0.5):
        threading.Timer(delay, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    time.sleep(600)


@pytest.mark.parametrize(
    ("act", "error"),
    [(hang, KeyboardInterrupt), (lambda *_: sys.exit(0), TrainingError), (lambda *_: "grand", TrainingError)],
    ids=["a second Ctrl-C", "exit", "illegal"],
)
def test_a_bot_that_hangs_or_fails_costs_only_its_own_iteration(tmp_path, monkeypatch, act, error):
    def break_the_bot(trainer, _):
        if trainer.iteration == 2:
            monkeypatch.setattr("training_runs.Dice.act", act)

    with pytest.raises(error):
        train(WITH_A_BOT, tmp_path / "cut", callback=break_the_bot)
    monkeypatch.undo()
    saved = read_checkpoint(tmp_path / "cut")
    assert (saved.iteration, len(saved.snapshots)) == (2, 2)
    assert same_weights(
        resume(tmp_path / "cut", trust_code=True).checkpoint, train(WITH_A_BOT, tmp_path / "whole").checkpoint
    )


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere compiled code can keep the lock")
@pytest.mark.parametrize(
    ("terms", "status"), [(0, 130), (10**11, -signal.SIGINT)], ids=["swallows", "compiled"]
)
def test_a_second_ctrl_c_ends_code_that_does_not_listen(terms, status):
    command = [
        sys.executable,
        "-c",
        DEAF_BOT,
        sys.modules["skat_training.machine.signals"].__file__,
        str(terms),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            time.sleep(1)
            assert process.poll() is None
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == status
        finally:
            process.kill()
