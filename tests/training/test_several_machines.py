"""torchrun across two network namespaces. Only the first has the run's files."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest
from machines import ADDRESSES, two_machines
from training_runs import PLAIN_PPO, QUIET, same_weights, set_flags

from skat_env.bots.sources import shipped_policy
from skat_training.run import train
from skat_training.run.folder import read_checkpoint

SUPPORT = Path(__file__).parents[1] / "support"
TRAIN = ("train", "mine.toml", "--out", "run", "--device", "cpu")


@pytest.fixture
def machines(tmp_path, monkeypatch):
    monkeypatch.delenv("GLOO_SOCKET_IFNAME", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT), prepend=os.pathsep)
    with two_machines(tmp_path) as (first, second):
        shutil.copy(SUPPORT.parents[1] / "configs/smoke.toml", first.folder / "mine.toml")
        yield first, second


def wait_for_a_checkpoint(first, second):
    deadline = time.monotonic() + 600
    while not (first.folder / "run/checkpoint.pt").exists():
        assert first.job.poll() is second.job.poll() is None, first.output + second.output
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_crashed_machine_costs_one_restart_and_no_weight_differs(machines, monkeypatch):
    first, second = machines
    monkeypatch.chdir(first.folder)
    shutil.copy(shipped_policy("ppo"), "rival.onnx")
    shutil.copy(SUPPORT.parent / "fixtures/records-v1.jsonl", "deals.jsonl")
    train("mine.toml", "earlier", changes={"iterations": 1, "eval_every": 0, "final_eval_deals": 0})
    settings = {"iterations": 30, "init_from": "earlier", "starts": "deals.jsonl", "league_share": 0.5}
    settings |= {"league_bots": ["rival.onnx", "earlier"], "snapshots": 0}
    command = (*TRAIN, "--resume", *set_flags(**settings))

    first.torchrun("-m", "like_nccl", *command, restarts=1)
    second.torchrun("-m", "skat_env", *command)
    wait_for_a_checkpoint(first, second)
    second.crash()
    assert read_checkpoint(Path("run")).iteration < 30
    second.torchrun("-m", "skat_env", *command)  # Its count of restarts is now not the first machine's.
    assert second.job.wait(600) == first.job.wait(600) == 0, first.output + second.output

    assert first.output.count("Training in run") == 2
    assert not any(second.folder.iterdir())
    unbroken = train(
        "mine.toml", "whole", device="cpu", changes=QUIET | PLAIN_PPO | settings | {"processes": 2}
    )
    assert same_weights(read_checkpoint(Path("run")), unbroken.checkpoint)


def test_a_busy_leader_is_waited_for_and_a_dead_link_is_not(machines):
    first, second = machines
    flags = set_flags(iterations=5000, eval_every=2, eval_deals=2, eval_against="like_nccl:Busy")
    for machine in machines:
        machine.torchrun("-m", "like_nccl", *TRAIN, *flags)
    wait_for_a_checkpoint(first, second)
    assert "Rank 1 has been waiting for rank 0" in second.output

    second.run("ip link set cable down")
    for machine in machines:
        assert machine.job.wait(600) != 0
        assert f"error: training stopped: rank {machine.rank} " in machine.output
        assert "SIGABRT" not in machine.output
    assert f"no answer from rank 1 at {ADDRESSES[1]}" in first.output
    named = re.search(r"The checkpoint of iteration (\d+) is intact", first.output)
    assert read_checkpoint(first.folder / "run").iteration == int(named[1])
