"""Data-parallel training, with real processes on loopback."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch
from training_runs import same_weights, set_flags, start_skat, tiny, wait_for

from skat_training.errors import TrainingError
from skat_training.run import resume, train
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import read_checkpoint

SUPPORT = Path(__file__).parents[1] / "support"
RANK_SCRIPT = """
import os, torch
from pathlib import Path
from training_runs import LEAGUE, OWN_NETWORKS, tiny
from skat_training.run.checkpoint import Checkpoint
from skat_training.machine.distributed import join_team
from skat_training.ppo.trainer import Trainer
from skat_training import train

skats = []
def note_the_deals(batch):
    skats.extend(batch.tables["skat"].tolist())
    return batch.logits.new_zeros(())

with join_team(torch.device("cpu")) as team:
    start = Checkpoint(tiny(tables=33, **LEAGUE, **OWN_NETWORKS))
    trainer = Trainer(start, team.device, team, note_the_deals)
    for _ in range(4):
        trainer.iterate()
    Path(f"rank{team.rank}.pt").write_bytes(trainer.checkpoint().to_bytes())
    torch.save(skats, f"skats{team.rank}.pt")

# The same call starts a run and goes on with it.
train("smoke", "run", resume=True, changes={"eval_every": 0}, callback=lambda trainer, _: trainer.stop())
assert train("smoke", "run", resume=True, changes={"eval_every": 0}).is_finished
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they have been run only on Linux")


@pytest.fixture
def torchrun(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT), prepend=os.pathsep)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]


def test_ranks_play_their_own_deals_and_keep_equal_weights(tmp_path, torchrun):
    (tmp_path / "rank.py").write_text(RANK_SCRIPT)
    subprocess.run([sys.executable, *torchrun, "rank.py"], cwd=tmp_path, check=True, timeout=600)
    first, second = (Checkpoint.read(tmp_path / f"rank{rank}.pt") for rank in range(2))
    assert same_weights(first, second)
    torch.testing.assert_close(first.optimizer, second.optimizer, atol=0, rtol=0)
    assert first.deals == 4 * 33
    skats = [torch.load(tmp_path / f"skats{rank}.pt") for rank in range(2)]
    assert len(set(skats[0]) & set(skats[1])) < len(set(skats[0])) / 2
    assert read_checkpoint(tmp_path / "run").iteration == 4
    assert len(list((tmp_path / "run/tensorboard").iterdir())) == 2


def test_a_killed_rank_fails_the_job_and_it_resumes_with_fewer_ranks(tmp_path, torchrun):
    job = start_skat("train", "smoke", "--out", tmp_path, *set_flags(iterations=10**6), launcher=torchrun)
    try:
        wait_for(tmp_path / "checkpoint.pt", job)
        next(rank for rank in psutil.Process(job.pid).children() if rank.environ()["RANK"] == "1").kill()
        job.communicate(timeout=300)
    finally:
        job.terminate()
    assert job.returncode != 0
    assert len(list((tmp_path / "tensorboard").iterdir())) == 1  # Only rank 0 has written.
    reached = read_checkpoint(tmp_path).iteration
    assert resume(tmp_path, {"iterations": reached + 2}).checkpoint.deals == 32 * (reached + 2)


def test_local_processes_end_with_their_leader_and_resume_exactly(tmp_path, monkeypatch):
    settings = {"processes": 2, "iterations": 30, "critic": "my_nets:Critic"}
    (tmp_path / "my_nets.py").write_text("from user_networks import StateCritic as Critic")
    (tmp_path / "random.py").write_text("raise SystemExit('run in place of a standard module')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    flags = ("--out", "cut", "--device", "cpu", *set_flags(**settings))
    leader = start_skat(
        "train", "smoke", *flags, launcher=["-P"], env=os.environ | {"PYTHONPATH": str(SUPPORT)}
    )
    wait_for(tmp_path / "cut" / "checkpoint.pt", leader)
    assert len(psutil.Process(leader.pid).children()) == 1
    leader.send_signal(signal.SIGKILL)
    leader.communicate(timeout=300)  # The follower holds the same pipe, so this waits for its end too.
    assert read_checkpoint(tmp_path / "cut").iteration < 30

    resumed = resume(tmp_path / "cut", device="cpu", trust_code=True).checkpoint
    assert same_weights(resumed, train(tiny(**settings), tmp_path / "whole", device="cpu").checkpoint)


def test_local_processes_keep_to_loopback_and_a_lost_one_stops_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "loopback_0")  # They need no interface's name, and heed none.
    leader = start_skat(
        "train", "smoke", "--out", tmp_path, "--device", "cpu", *set_flags(processes=2, iterations=10**6)
    )
    try:
        wait_for(tmp_path / "checkpoint.pt", leader)
        (follower,) = psutil.Process(leader.pid).children()
        connections = follower.net_connections() + follower.parent().net_connections()
        assert {each.laddr.ip for each in connections} == {"127.0.0.1"}
        follower.kill()
        _, errors = leader.communicate(timeout=300)
    finally:
        leader.kill()
    assert leader.returncode == 2
    assert "contact with another training process was lost" in errors
    assert f"iteration {read_checkpoint(tmp_path).iteration} is intact" in errors


def test_the_leader_names_the_rank_that_lacks_a_module(tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("from user_networks import StateCritic as Critic")
    with monkeypatch.context() as leaders_path:
        leaders_path.syspath_prepend(tmp_path)
        import only_here  # noqa: F401
    with pytest.raises(TrainingError, match=r"rank 1 on .*: cannot import only_here:Critic: ModuleNotFound"):
        train(tiny(processes=2, critic="only_here:Critic"), tmp_path / "run", device="cpu")
