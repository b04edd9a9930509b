"""Runs on disk: exact resume, signals, failures, and what is never overwritten."""

import errno
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_runs import LEAGUE, same_weights, set_flags, start_skat, tiny, wait_for

from skat_env import SkatError, load_bot
from skat_env.encoding.critic_features import encode_positions
from skat_env.encoding.options import encode_options
from skat_env.game.tables import Tables
from skat_training.errors import TrainingError
from skat_training.machine.distributed import Team
from skat_training.ppo.trainer import Trainer
from skat_training.ppo.update import Learner
from skat_training.run import resume, train
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import RunFolder, read_checkpoint
from skat_training.run.starting import fresh_start

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(tiny(eval_every=2), folder, device="cpu")
    return folder


@pytest.fixture
def run(finished_run, tmp_path):
    return Path(shutil.copytree(finished_run, tmp_path / "run"))


def contents(folder):
    return {file.name: file.read_bytes() for file in RunFolder(folder).own_files()}


@pytest.mark.parametrize(
    ("stop", "mode"), [(signal.SIGKILL, "round"), (signal.SIGTERM, "match"), (signal.SIGINT, "round")]
)
def test_a_stopped_run_resumes_to_the_weights_of_an_unbroken_one(tmp_path, stop, mode):
    settings = {**LEAGUE, "mode": mode, "target": 100, "iterations": 40, "checkpoint_every": 5}
    process = start_skat(
        "train", "smoke", "--out", tmp_path / "cut", "--device", "cpu", *set_flags(**settings)
    )
    wait_for(tmp_path / "cut" / "checkpoint.pt", process)
    process.send_signal(stop)
    _, errors = process.communicate()
    stopped_at = read_checkpoint(tmp_path / "cut").iteration
    assert 5 <= stopped_at < 40
    if stop != signal.SIGKILL:
        assert process.returncode == 0
        assert f"Stopped and saved at iteration {stopped_at}," in errors

    resume(tmp_path / "cut", device="cpu")
    train(tiny(**settings), tmp_path / "whole", device="cpu")
    assert same_weights(read_checkpoint(tmp_path / "cut"), read_checkpoint(tmp_path / "whole"))


def test_a_run_cut_off_before_its_first_checkpoint_starts_again(tmp_path, finished_run):
    RunFolder(tmp_path).begin(tiny())
    assert same_weights(resume(tmp_path, device="cpu").checkpoint, read_checkpoint(finished_run))


def test_a_run_that_has_lost_its_checkpoint_keeps_its_policy(run):
    (run / "checkpoint.pt").unlink()
    before = contents(run)
    with pytest.raises(SkatError, match="is missing"):
        resume(run)
    assert contents(run) == before


def test_a_run_is_not_replaced_by_one_that_needs_it(run):
    before = contents(run)
    for needs in ({"init_from": str(run)}, {"league_share": 1.0, "league_bots": [str(run / "policy.onnx")]}):
        with pytest.raises(SkatError, match="which it would replace"):
            train(tiny(**needs), run, overwrite=True)
    assert contents(run) == before


def test_a_league_bot_from_a_factory_resumes_exactly(tmp_path):
    settings = {"league_share": 0.2, "snapshots": 0, "league_bots": ["training_runs:Dice"]}
    whole = train(tiny(**settings, checkpoint_every=4), tmp_path / "whole").checkpoint
    train(tiny(**settings, max_minutes=1e-9), tmp_path / "cut")
    assert same_weights(resume(tmp_path / "cut", {"max_minutes": 0}).checkpoint, whole)


def test_tensorboard_gets_every_curve(finished_run):
    events = EventAccumulator(str(finished_run / "tensorboard")).Reload()
    names = {tag.split("/")[1] for tag in events.Tags()["scalars"]}
    assert names >= {
        *("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction", "explained_variance"),
        *("deals_per_second", "declarer_win_rate", "clubs", "spades", "hearts", "diamonds", "grand"),
    }
    assert [point.step for point in events.Scalars("ppo/entropy")] == [32, 64, 96, 128]
    for baseline in ("random", "heuristic"):
        assert [point.step for point in events.Scalars(f"edge/{baseline}")] == [64, 128]


def test_the_newest_policy_and_the_history_are_kept(finished_run):
    assert load_bot(finished_run).metadata["training"]["iteration"] == 4
    history = sorted((finished_run / "policies").iterdir())
    assert [load_bot(file).metadata["training"]["deals"] for file in history] == [64, 128]


def test_a_run_is_overwritten_only_when_asked_and_other_files_never(run):
    before = contents(run)
    (run / "notes.txt").write_text("mine")
    with pytest.raises(SkatError, match="already holds a run"):
        train(tiny(), run)
    with pytest.raises(SkatError, match="unknown bot"):
        train(tiny(league_share=0.5, league_bots=["heuristc"]), run, overwrite=True)
    assert contents(run) == before
    train(tiny(iterations=1), run, overwrite=True)
    assert [file.name for file in (run / "policies").iterdir()] == ["iteration-000001.onnx"]
    assert (run / "notes.txt").read_text() == "mine"


def test_two_trainers_cannot_share_a_folder(run):
    with RunFolder(run).locked(), pytest.raises(SkatError, match="another process"):
        resume(run)


def test_a_resumed_run_may_grow_longer_but_keeps_its_other_settings(run, tmp_path):
    with pytest.raises(SkatError, match="seed = 0"):
        resume(run, {"seed": 1})
    assert resume(run, {"seed": 0, "iterations": 6}).checkpoint.iteration == 6
    assert RunFolder(run).stored_config().iterations == 6
    with pytest.raises(SkatError, match="no run to resume"):
        resume(tmp_path / "nowhere")
    assert not (tmp_path / "nowhere").exists()


def test_the_time_limit_ends_a_run_and_saves_it(tmp_path):
    outcome = train(tiny(max_minutes=1e-9, schedule="minutes"), tmp_path)
    assert (outcome.is_finished, read_checkpoint(tmp_path).iteration) == (True, 1)


@pytest.mark.parametrize("failing_write", [3, 4, 5], ids=["history", "policy", "checkpoint"])
def test_a_full_disk_stops_the_run_and_keeps_the_last_checkpoint(run, monkeypatch, failing_write):
    before, writes = read_checkpoint(run), []

    def fsync(descriptor):
        writes.append(descriptor)
        if len(writes) >= failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(
        TrainingError, match=r"No space left on device.\s+The checkpoint of iteration 4 is intact"
    ):
        resume(run, {"iterations": 8})
    assert same_weights(read_checkpoint(run), before)
    assert not list(run.rglob("*.partial"))


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_checkpoint(run, monkeypatch):
    before, value_loss = read_checkpoint(run), Learner._value_loss
    monkeypatch.setattr(Learner, "_value_loss", lambda *arguments: value_loss(*arguments) * torch.nan)
    with pytest.raises(TrainingError, match=r"non-finite(.|\s)*iteration 4 is intact"):
        resume(run, {"iterations": 8, "checkpoint_every": 1})
    assert same_weights(read_checkpoint(run), before)


def test_an_absurd_learning_rate_is_reported_as_divergence(tmp_path):
    with pytest.raises(TrainingError, match="non-finite"):
        train(tiny(learning_rate=1e30), tmp_path)


@pytest.mark.parametrize("damage", ["truncated", "flipped", "empty", "foreign"])
def test_a_damaged_checkpoint_is_refused_and_left_alone(run, damage):
    path = run / "checkpoint.pt"
    content = bytearray(path.read_bytes())
    weights = read_checkpoint(run).actor["frame_encoder.0.weight"].numpy().tobytes()
    content[content.index(weights) + 100] ^= 1
    path.write_bytes({"truncated": path.read_bytes()[:-100], "flipped": content}.get(damage, b""))
    if damage == "foreign":
        torch.save({"weights": torch.zeros(3)}, path)
    before = contents(run)
    with pytest.raises(SkatError, match="truncated, damaged or no checkpoint"):
        resume(run)
    assert contents(run) == before


def test_a_checkpoint_from_a_later_release_is_refused_by_version(run):
    fields = torch.load(run / "checkpoint.pt", weights_only=True)
    torch.save(fields | {"version": 99}, run / "checkpoint.pt")
    with pytest.raises(SkatError, match="version 99"):
        read_checkpoint(run)


def test_a_run_can_start_from_another_runs_weights_or_from_its_policy(finished_run):
    earlier = read_checkpoint(finished_run)
    start = fresh_start(tiny(init_from=str(finished_run)))
    assert same_weights(start, earlier)
    assert (start.iteration, start.optimizer) == (0, [])
    from_policy = fresh_start(tiny(init_from=str(finished_run / "policy.onnx")))
    assert same_weights(Checkpoint(start.config, actor=from_policy.actor, critic=earlier.critic), earlier)
    for layers in ([8], [32, 32]):
        with pytest.raises(SkatError, match=r"frame_layers = \[32\]"):
            fresh_start(tiny(init_from=str(finished_run), frame_layers=layers))


@pytest.mark.parametrize("stored", [{}, 7, {"frame_layers": 64, "option_layers": [8]}])
def test_a_policy_without_this_trainers_layers_is_refused_as_a_start(finished_run, tmp_path, stored):
    model = onnx.load(finished_run / "policy.onnx")
    metadata = json.loads(model.metadata_props[0].value)
    metadata["training"]["config"] = stored
    model.metadata_props[0].value = json.dumps(metadata)
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(SkatError, match=r"init_from: .*other\.onnx"):
        fresh_start(tiny(init_from=str(tmp_path / "other.onnx")))


@pytest.mark.parametrize("source", ["checkpoint.pt", "policy.onnx"])
def test_wider_networks_start_with_the_same_outputs_and_their_new_units_learn(tmp_path, source):
    narrow = {"frame_layers": [16, 12], "option_layers": [12, 8], "critic_layers": [16, 8]}
    wide = {"frame_layers": [24, 20], "option_layers": [12, 16], "critic_layers": [20, 12]}
    starts = [train(tiny(**narrow), tmp_path).checkpoint]
    starts.append(fresh_start(tiny(**wide, init_from=str(tmp_path / source))))
    old, new = (Trainer(start, torch.device("cpu"), Team()) for start in starts)

    def outputs(network, *inputs):
        return [each.device.run(getattr(each.learner, network), *inputs) for each in (old, new)]

    tables = Tables(20, seed=0)
    torch.testing.assert_close(*outputs("actor", *encode_options(tables.views())))
    if source == "checkpoint.pt":
        positions = encode_positions(tables.structs, np.zeros((20, 3), np.int8))
        torch.testing.assert_close(*outputs("critic", positions))
    new.iterate()
    assert new.learner.actor.option_score.weight[:, 8:].any()


def test_a_run_stored_in_version_1_resumes(tmp_path):
    folder = shutil.copytree(FIXTURES / "run-v1", tmp_path / "run")
    stored = read_checkpoint(folder)
    assert stored.config == RunFolder(folder).stored_config()
    assert (stored.iteration, len(stored.snapshots)) == (2, 1)
    assert resume(folder, {"iterations": 3}).checkpoint.deals == stored.deals + stored.config.tables


def test_the_command_trains_then_prints_the_edges_and_exports(tmp_path):
    process = start_skat("train", "smoke", cwd=tmp_path)
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert [line.split(":")[0] for line in output.splitlines()[-2:]] == [
        "Edge over random",
        "Edge over heuristic",
    ]
    assert start_skat("export", "runs/smoke", "--out", "bots/mine.onnx", cwd=tmp_path).wait() == 0
    assert (tmp_path / "bots/mine.onnx").read_bytes() == (tmp_path / "runs/smoke/policy.onnx").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "--set", "sede=1"),
        ("train", "--resume", "--overwrite"),
        ("export", "x", "--out", "x.pt"),
        ("train", "--x"),
    ],
)
def test_bad_input_ends_with_one_line_and_status_2(tmp_path, arguments):
    process = start_skat(*arguments, cwd=tmp_path)
    _, errors = process.communicate()
    assert (process.returncode, len(errors.splitlines()), list(tmp_path.iterdir())) == (2, 1, [])


def test_exploit_finds_that_random_play_can_be_beaten_in_both_roles(tmp_path):
    flags = set_flags(iterations=3, tables=32, critic_warmup=1, processes=1)
    process = start_skat("exploit", "random", "--deals", 300, "--json", *flags, cwd=tmp_path)
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    result = json.loads(output)
    assert min(result["declarer_gain_low"], result["defender_gain_low"]) > 10
    assert result["gain"] == pytest.approx(result["declarer_gain"] + result["defender_gain"])
    assert read_checkpoint(tmp_path / "runs/exploit-random").config.league_bots == ["random"]
