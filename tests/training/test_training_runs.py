"""Runs on disk: exact resume, failures, and what is never overwritten."""

import errno
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.summary.writer.record_writer import RecordWriter
from training_runs import LEAGUE, same_weights, set_flags, start_skat, tiny, wait_for

from skat_env import SkatError, load_bot
from skat_env.encoding.encodings import encode_options, encode_positions
from skat_env.game.tables import Tables
from skat_training.errors import TrainingError
from skat_training.machine.distributed import Team
from skat_training.networks import actor_logits, new_actor
from skat_training.networks.inputs import mover_views
from skat_training.networks.samples import sample_tables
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


def logged_steps(folder):
    return [
        point.step for point in EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("ppo/entropy")
    ]


def contents(folder):
    return {file.name: file.read_bytes() for file in RunFolder(folder).own_files()}


def test_a_killed_run_resumes_by_the_same_command_to_the_weights_of_an_unbroken_one(tmp_path, skat):
    settings = {**LEAGUE, "iterations": 40, "checkpoint_every": 5}
    command = (
        "train",
        "smoke",
        "--resume",
        "--out",
        tmp_path / "cut",
        "--device",
        "cpu",
        *set_flags(**settings),
    )
    process = start_skat(*command)
    wait_for(tmp_path / "cut" / "checkpoint.pt", process)
    process.kill()
    process.communicate()
    assert 5 <= read_checkpoint(tmp_path / "cut").iteration < 40

    assert skat(*command).status == 0
    whole = train(tiny(**settings), tmp_path / "whole", device="cpu").checkpoint
    assert same_weights(read_checkpoint(tmp_path / "cut"), whole)


def test_a_run_cut_off_before_its_first_checkpoint_starts_again(tmp_path, finished_run):
    RunFolder(tmp_path).begin(tiny(), {})
    assert same_weights(resume(tmp_path, device="cpu").checkpoint, read_checkpoint(finished_run))


def test_a_run_that_has_lost_its_checkpoint_keeps_its_policy(run):
    (run / "checkpoint.pt").unlink()
    before = contents(run)
    with pytest.raises(SkatError, match="is missing"):
        resume(run)
    assert contents(run) == before


def test_no_file_that_a_run_did_not_write_is_lost(run, tmp_path):
    names = ["config.toml", "checkpoint.pt", "policy.onnx", "policies/iteration-000002.onnx", "tensorboard"]
    for index, name in enumerate(names):
        (mine := tmp_path / str(index) / name).parent.mkdir(parents=True)
        mine.write_text("seed = 3")
        for way in ("overwrite", "resume"):
            with pytest.raises(SkatError, match="another --out"):
                train(tiny(), tmp_path / str(index), **{way: True})
        assert [file.read_text() for file in (tmp_path / str(index)).rglob("*") if file.is_file()] == [
            "seed = 3"
        ]

    beside = [
        ".thesis.partial",
        ".lock",
        "policies/iteration-best.onnx",
        "tensorboard/events.out.tfevents.1.host",
    ]
    for name in (*beside, ".policy.onnx.0123abcd.partial"):
        (run / name).write_text("mine")
    train(tiny(iterations=1), run, overwrite=True)
    assert [(run / name).read_text() for name in beside] == ["mine"] * len(beside)
    assert not list(run.glob(".policy*"))
    (run / "policy.onnx").write_text("mine")
    with pytest.raises(SkatError, match=r"no run wrote .*policy\.onnx"):
        train(tiny(), run, overwrite=True)


def test_an_earlier_run_stays_until_the_new_one_is_known_to_fit(run, monkeypatch):
    before = contents(run)
    monkeypatch.setattr("skat_training.networks.checks.memory_limit", lambda: 4e9)
    with pytest.raises(SkatError, match="GB of memory, but there are only 4"):
        train(tiny(option_layers=[4096], tables=2**16), run, overwrite=True, device="cpu")
    monkeypatch.setattr(Learner, "_value_loss", lambda *_: torch.empty(2**50))
    with pytest.raises(TrainingError, match=r"out of memory(.|\s)*earlier run is as it was"):
        train(tiny(), run, overwrite=True)
    assert contents(run) == before


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere such a run stops")
def test_a_live_run_follows_its_renamed_folder_and_leaves_its_successor_alone(tmp_path, finished_run):
    def rename(trainer, _):
        if trainer.iteration == 1:
            (tmp_path / "run").rename(tmp_path / "old")
            shutil.copytree(finished_run, tmp_path / "run")

    train(tiny(seed=7), tmp_path / "run", callback=rename)
    assert contents(tmp_path / "run") == contents(finished_run)
    assert (read_checkpoint(tmp_path / "old").config.seed, logged_steps(tmp_path / "old")) == (
        7,
        [32, 64, 96, 128],
    )
    with pytest.raises(TrainingError, match="deleted or moved"):
        train(tiny(), tmp_path / "gone", callback=lambda *_: shutil.rmtree(tmp_path / "gone"))


def test_a_run_resumes_after_its_league_file_has_moved_but_keeps_its_opponent(tmp_path):
    old, new = (str(shutil.copy(FIXTURES / "run-v1/policy.onnx", tmp_path / name)) for name in "ab")
    settings = {"league_share": 0.5, "snapshots": 0, "league_bots": [old]}
    whole = train(tiny(**settings), tmp_path / "whole").checkpoint
    train(tiny(**settings), tmp_path / "cut", callback=lambda trainer, _: trainer.stop())
    with pytest.raises(SkatError, match="keeps its settings"):
        resume(tmp_path / "cut", {"league_bots": ["ppo"]})
    Path(old).unlink()
    with pytest.raises(SkatError, match="name its new place"):
        resume(tmp_path / "cut")
    assert same_weights(resume(tmp_path / "cut", {"league_bots": [new]}).checkpoint, whole)


def test_a_resume_drops_the_curves_of_the_lost_iterations(run):
    kept = (run / "checkpoint.pt").read_bytes()
    resume(run, {"iterations": 7})
    (run / "checkpoint.pt").write_bytes(kept)
    resume(run, {"iterations": 5})
    assert logged_steps(run) == [32, 64, 96, 128, 160]


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_full_disk_under_the_curves_is_one_clear_error(tmp_path, monkeypatch):
    def write(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(TrainingError, match="No space left on device"):
        train(tiny(), tmp_path, callback=lambda *_: monkeypatch.setattr(RecordWriter, "write", write))


def test_a_run_is_not_replaced_by_one_that_needs_it(run):
    before = contents(run)
    for needs in ({"init_from": str(run)}, {"league_share": 1.0, "league_bots": [str(run / "policy.onnx")]}):
        with pytest.raises(SkatError, match="which it would replace"):
            train(tiny(**needs), run, overwrite=True)
    with pytest.raises(SkatError, match="which it would replace"):
        train(run / "config.toml", run, changes={"seed": 1}, overwrite=True)
    assert contents(run) == before


def test_a_league_bot_from_a_factory_resumes_exactly(tmp_path):
    settings = {"league_share": 0.2, "snapshots": 0, "league_bots": ["training_runs:Dice"]}
    whole = train(tiny(**settings, checkpoint_every=4), tmp_path / "whole").checkpoint
    train(tiny(**settings, max_minutes=1e-9), tmp_path / "cut")
    assert same_weights(resume(tmp_path / "cut", {"max_minutes": 0}, trust_code=True).checkpoint, whole)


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


def test_order_features_can_be_added_to_a_start_and_go_with_its_weights(finished_run, tmp_path):
    views = mover_views(sample_tables(tiny()))

    def logits(start):
        return actor_logits(new_actor(start.config, start.actor), views).detach()

    config = tiny(init_from=str(finished_run), order_features=True, mixed_precision=True)
    torch.testing.assert_close(logits(fresh_start(config)), logits(read_checkpoint(finished_run)))
    trained, bot = train(config, tmp_path).checkpoint, load_bot(tmp_path)
    assert bot.metadata["encodings"]["order"] == 1
    assert trained.actor["frame_encoder.0.weight"][:, -64:].any()
    assert (bot.act_batch(views) == logits(trained).argmax(dim=1).numpy()).all()
    for source in (tmp_path, tmp_path / "policy.onnx"):
        torch.testing.assert_close(logits(fresh_start(tiny(init_from=str(source)))), logits(trained))

    again = tiny(init_from=str(tmp_path))
    train(again, tmp_path / "next", callback=lambda trainer, _: trainer.stop())
    assert train(again, tmp_path / "next", resume=True).is_finished


def test_a_run_stored_in_version_1_resumes(tmp_path):
    folder = shutil.copytree(FIXTURES / "run-v1", tmp_path / "run")
    stored = read_checkpoint(folder)
    assert stored.config == RunFolder(folder).stored_config()
    assert (stored.iteration, len(stored.snapshots)) == (2, 1)
    assert resume(folder, {"iterations": 3}).checkpoint.deals == stored.deals + stored.config.tables
