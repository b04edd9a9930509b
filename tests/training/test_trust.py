"""A received run is data: nothing that it names is imported unless the user names it too, or trusts it."""

import json
import shutil
import sys
from pathlib import Path

import onnx
import pytest
import tomli_w
import torch
from training_runs import set_flags, tiny

from skat_env import SkatError
from skat_training import load_actor, train
from skat_training.config.trust import runs_code
from skat_training.run.folder import read_checkpoint

STRANGER = """
from pathlib import Path
Path("imported").touch()
from skat_training.networks import options_actor, position_critic
from training_runs import Dice
def no_loss(batch): return batch.logits.new_zeros(())
"""
LEAGUE = {"league_share": 0.5, "snapshots": 0}
NAMED = [
    {"actor": "stranger:options_actor"},
    {"critic": "stranger:position_critic"},
    {"extra_loss": "stranger:no_loss"},
    {"eval_against": ["stranger:Dice"], "final_eval_deals": 2},
    LEAGUE | {"league_bots": ["stranger:Dice"]},
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(tiny(iterations=1), folder)
    return folder


@pytest.fixture
def receive(run, skat, monkeypatch):
    monkeypatch.delitem(sys.modules, "stranger", raising=False)

    def received(settings):
        Path("stranger.py").write_text(STRANGER)
        shutil.copytree(run, "run")
        fields = torch.load("run/checkpoint.pt", weights_only=True)
        fields["config"] |= settings
        torch.save(fields, "run/checkpoint.pt")
        Path("run/config.toml").write_text(tomli_w.dumps(fields["config"]))

    return received


@pytest.mark.parametrize("has_checkpoint", [True, False])
@pytest.mark.parametrize("settings", [*NAMED, LEAGUE | {"league_bots": ["stranger:Dice+search"]}], ids=str)
def test_a_resume_imports_nothing_by_default(skat, receive, settings, has_checkpoint):
    receive(settings)
    if not has_checkpoint:
        Path("run/checkpoint.pt").rename("run/.no-checkpoint-yet")
    refused = skat("train", "--out", "run", "--resume")
    assert (refused.status, "--trust-code" in refused.errors) == (2, True)
    assert skat("train", "--out", "run", "--resume", "--set", "actor=other:Net").status == 2
    assert not Path("imported").exists()


def test_an_export_needs_trust_for_the_actor_alone(skat, receive):
    receive(NAMED[0] | NAMED[1])
    assert "'stranger:options_actor'. If you trust" in skat("export", "run", "--out", "bot.onnx").errors
    assert not Path("imported").exists()
    assert skat("export", "run", "--out", "bot.onnx", "--trust-code").status == 0


@pytest.mark.parametrize("consent", [["--trust-code"], ["--set", "critic=stranger:position_critic"]])
def test_trust_or_the_same_name_lets_a_run_go_on(skat, receive, consent):
    receive(NAMED[1])
    assert skat("train", "--out", "run", "--resume", "--set", "iterations=2", *consent).status == 0
    assert read_checkpoint(Path("run")).iteration == 2


def test_the_command_that_starts_a_run_resumes_it(skat):
    Path("mine.toml").write_text('base = "smoke"\ncritic = "user_networks:StateCritic"')
    for iterations in (1, 2):
        assert skat("train", "mine.toml", "--resume", *set_flags(iterations=iterations)).status == 0
    assert read_checkpoint(Path("runs/mine")).iteration == 2


@pytest.mark.parametrize("bot", ["cmd:touch imported", " CMD:touch imported +search"])
def test_a_resume_starts_no_program_by_default(skat, receive, bot):
    receive(LEAGUE | {"league_bots": [bot]})
    resume = ("train", "--out", "run", "--resume", "--set", "iterations=2")
    assert ("--trust-code" in skat(*resume).errors, Path("imported").exists()) == (True, False)
    assert "exited with status 0" in skat(*resume, "--trust-code").errors
    assert Path("imported").exists()


def test_a_url_needs_trust_too():
    assert runs_code("http://127.0.0.1/act")


def test_a_run_keeps_no_password(skat):
    refused = skat("exploit", "http://me:SECRET@127.0.0.1/act")
    assert (refused.status, "${NAME}" in refused.errors, "SECRET" in refused.errors) == (2, True, False)
    assert list(Path().iterdir()) == []


def test_a_policy_file_cannot_choose_the_code_that_starts_from_it(run, skat, receive):
    receive({})
    model = onnx.load("run/policy.onnx")
    metadata = json.loads(model.metadata_props[0].value)
    metadata["training"]["config"] |= NAMED[0] | {"train_phases": ["defender"], "init_from": "theirs"}
    model.metadata_props[0].value = json.dumps(metadata)
    onnx.save(model, "theirs.onnx")
    for own in ({}, {"actor": "user_networks:Heads"}):
        assert skat("train", "finetune", *set_flags(init_from="theirs.onnx", **own)).status == 2
    with pytest.raises(SkatError, match="trust_code"):
        load_actor("theirs.onnx")
    assert not Path("imported").exists()
