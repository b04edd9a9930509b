"""The runs of each release keep their settings, play, and resume."""

import shutil
import tomllib

import pytest
from stored import runs
from stored.releases import FIRST, SECOND, differences, read_named

import skat_env
from skat_training import load_config, resume, train

FIXTURES = FIRST.parent
FOLDERS = [FIRST / "run", SECOND / "seeds" / "seed-1", *(SECOND / name for name in runs.RUNS)]
each_run = pytest.mark.parametrize("stored", FOLDERS, ids=lambda folder: folder.name)


def settings(folder):
    stored = tomllib.loads((folder / "config.toml").read_text("utf-8"))
    return {key: value for key, value in stored.items() if key != "version"}


@each_run
def test_a_stored_config_keeps_each_value(stored):
    assert differences(load_config(stored / "config.toml").model_dump(mode="json"), settings(stored)) == []


@each_run
def test_a_run_resumes_with_its_settings_and_plays(stored, tmp_path):
    folder, old = shutil.copytree(stored, tmp_path / "run"), settings(stored)
    assert skat_env.load_bot(folder).metadata["training"]["iteration"] == 2
    checkpoint = resume(folder, {"iterations": 3}, device="cpu").checkpoint
    assert (checkpoint.iteration, checkpoint.deals) == (3, 3 * old["tables"])
    assert differences(checkpoint.config.model_dump(mode="json"), old | {"iterations": 3}) == []
    assert skat_env.load_bot(folder).metadata["training"]["iteration"] == 3


@pytest.mark.parametrize("name", runs.RUNS)
def test_a_resumed_run_learns_what_it_would_have(name, tmp_path):
    learned = runs.resumed(shutil.copytree(SECOND / name, tmp_path / name))
    assert differences(learned, read_named(SECOND / "resumed.jsonl")[name], tolerance=1e-4) == []


def test_a_run_resumes_under_the_name_of_its_config(tmp_path):
    folder = shutil.copytree(SECOND / "default-run", tmp_path / "run")
    config = train("default", folder, resume=True, changes={"iterations": 3}, device="cpu").checkpoint.config
    expected = settings(SECOND / "default-run") | {"iterations": 3}
    assert differences(config.model_dump(mode="json"), expected) == []


def test_a_run_of_one_phase_on_given_deals_resumes_with_its_frozen_actor(tmp_path):
    folder = shutil.copytree(FIXTURES / "run-phased-v1", tmp_path / "run")
    view = skat_env.Game.deal(seed=7).view(skat_env.Game.deal(seed=7).to_move)
    before = skat_env.load_bot(folder).probabilities(view)
    changes = {"iterations": 3, "starts": FIXTURES / "records-v1.jsonl"}
    assert resume(folder, changes, device="cpu").checkpoint.iteration == 3
    assert skat_env.load_bot(folder).probabilities(view) == pytest.approx(before, abs=1e-6)
