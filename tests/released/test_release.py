"""Programs written against release 0.1.0, and the files that it stored, still work."""

import gzip
import importlib
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from released import release

import skat_env
from skat_env.encoding import encode_observations, encode_options
from skat_env.evaluation import evaluate_deals, run_ladder
from skat_env.game.tables import action_masks
from skat_env.records import read_records

STORED = Path(__file__).parents[1] / "fixtures" / "release-0.1.0"
MODULES = dict(map(json.loads, (STORED / "modules.jsonl").read_text().splitlines()))
INTERFACE = json.loads((STORED / "interface.json").read_text())
BEHAVIOUR = json.loads((STORED / "behaviour.json").read_text())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def accepts_the_old_calls(old, new):
    """Old parameters keep their places, names and defaults, and new ones may be left out."""
    if old is None or new is None:
        return True
    old_names = [name for name, *_ in old]
    by_name = {name: (kind, default) for name, kind, default in new}
    return (
        all(name in by_name and default in (None, by_name[name][1]) for name, _, default in old)
        and all(old[at][:2] == new[at][:2] for at in range(len(old)) if old[at][1] in POSITIONAL)
        and all(name in old_names or default or kind.startswith("VAR") for name, kind, default in new)
    )


def holds(new, old):
    """Whether new JSON has all that the old had."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items() if key != "skat_env")
    return new == (pytest.approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize("path", MODULES)
def test_a_module_offers_what_it_did(path):
    module, broken = importlib.import_module(path), []
    for name, old in MODULES[path].items():
        value = getattr(module, name)
        new = release.describe(value)
        if old.get("value") is not None and new["value"] != old["value"]:
            broken.append(name)
        if not accepts_the_old_calls(old.get("parameters"), new.get("parameters")):
            broken.append(name)
        for member, parameters in old.get("members", {}).items():
            now = getattr(value, member)
            if parameters is not None and not accepts_the_old_calls(parameters, release.parameters(now)):
                broken.append(f"{name}.{member}")
    assert broken == []


def test_the_check_of_signatures_sees_each_kind_of_break():
    old = release.parameters(lambda a, b=1: None)
    assert accepts_the_old_calls(old, release.parameters(lambda a, b=1, c=2, *, d=3: None))
    for new in (lambda a: 0, lambda a, b=2: 0, lambda b, a=1: 0, lambda a, b=1, *, c: 0, lambda a, *, b=1: 0):
        assert not accepts_the_old_calls(old, release.parameters(new))


def test_an_old_path_works_as_the_first_import_and_gives_the_same_module():
    script = """
import skat_training.trainer, skat_env.settings
from skat_env import tables
from skat_env.seat_view import *
import skat_env.game.tables
assert tables is skat_env.game.tables and skat_env.settings.derive_seed and skat_training.trainer.Trainer
game = skat_env.Game.deal(1)
assert SeatView(game.view(0).record) == skat_env.Game.from_record(game.record).view(0)
assert len(tables.Tables(2).records) == 2
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_flags_and_routes_are_all_there():
    assert holds(release.flags(), INTERFACE["flags"])
    api = release.api()
    assert set(INTERFACE["routes"]) <= set(api["routes"])
    for name, old in INTERFACE["objects"].items():
        assert set(old["fields"]) <= set(api["objects"][name]["fields"]), name
    for name in ("ActRequest", "View", "NewTable", "Step", "Move"):
        assert set(api["objects"][name]["required"]) <= set(INTERFACE["objects"][name]["required"])


def test_a_seed_keeps_its_deals_and_encodings():
    assert release.digests() == BEHAVIOUR["digests"]


@pytest.mark.parametrize("spec", BEHAVIOUR["play"])
def test_a_bots_name_keeps_its_play(spec):
    assert release.play_digest(spec) == BEHAVIOUR["play"][spec]


@pytest.fixture
def unpickled():
    return pickle.loads(gzip.decompress((STORED / "objects.pickle.gz").read_bytes()))


@pytest.mark.parametrize("name", BEHAVIOUR["continued"])
def test_a_pickled_match_or_environment_goes_on_as_it_did(unpickled, name):
    assert release.go_on(unpickled[name], 25) == BEHAVIOUR["continued"][name]


def test_pickled_values_are_whole(unpickled):
    match, view = unpickled["match"], unpickled["view"]
    assert (view, unpickled["deal"]) == (match.view(match.to_move), match.game.dealt)
    assert match.rounds[0].outcome.gains == match.game.scores_before
    assert all(bot.act(view) in view.legal_actions() for bot in unpickled["bots"])
    assert unpickled["tables"].game(0).round_index == 1
    assert unpickled["result"].to_dict() == evaluate_deals("heuristic", "random", 6, seed=5).to_dict()
    assert unpickled["ladder"].to_csv() == run_ladder(["heuristic", "random"], 6).to_csv()


def test_stored_arrays_of_views_are_still_encoded_and_played(unpickled, monkeypatch):
    view, bot = unpickled["view"], skat_env.load_bot("heuristic")
    monkeypatch.setattr(skat_env.SeatView, "__setstate__", lambda self, state: vars(self).update(state))
    stored = vars(pickle.loads(gzip.decompress((STORED / "objects.pickle.gz").read_bytes()))["view"])[
        "record"
    ]
    assert stored.dtype != view.struct.dtype
    assert bot.act_batch(stored) == bot.act(view)
    assert (encode_observations(stored) == view.observation()).all()
    assert (encode_options(stored).action_mask == action_masks(stored)).all()


def test_an_evaluation_repeats_its_file_and_its_records(tmp_path):
    result = evaluate_deals("heuristic", "random", 6, seed=5, record=tmp_path / "records.jsonl")
    assert holds(result.to_dict(), json.loads((STORED / "eval.json").read_text()))
    lines = (STORED / "records.jsonl").read_text().splitlines()
    assert [record.to_line() for record in read_records(STORED / "records.jsonl")] == lines
    assert (tmp_path / "records.jsonl").read_text().splitlines() == lines


def test_a_run_resumes_and_plays(tmp_path):
    from skat_training.run import resume

    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    assert resume(folder, {"iterations": 3}).checkpoint.deals == 96
    assert skat_env.load_bot(folder).metadata["training"]["iteration"] == 3
