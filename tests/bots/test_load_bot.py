"""`load_bot`: names, typing errors, factories, paths and objects."""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from skat_env import Game, SkatError, load_bot
from skat_env.bots import choose_action
from skat_env.bots.loading import bot_names

RUN = Path(__file__).parents[1] / "fixtures" / "run-v1"
MODULE = """
class First:
    def act(self, view):
        return view.legal_actions()[0]

class Seeded(First):
    def __init__(self, seed):
        self.given = seed

def broken():
    raise RuntimeError("no weights")

def nothing():
    return None
"""


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    """A user's module in the working directory."""
    (tmp_path / "own_bots.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield
    sys.modules.pop("own_bots", None)


def self_play(bot):
    game = Game.deal(seed=7, ruleset=(bot.rulesets or ["dealer-declares"])[0])
    while not game.is_over:
        game.apply(choose_action(bot, game))
    return game.actions


@pytest.mark.parametrize("name", [name.replace("pimc", "pimc:2") for name in bot_names()])
def test_each_name_plays_a_round_that_its_seed_repeats(name):
    assert self_play(load_bot(name, seed=1)) == self_play(load_bot(f" {name.upper()}\n", seed=1))


def test_random_follows_its_seed_and_is_uniform():
    assert self_play(load_bot("random", seed=1)) != self_play(load_bot("random", seed=2))
    game = Game.deal(seed=0)
    counts = Counter(load_bot("random", seed=0).act_batch(game.view(game.to_move).struct.repeat(12_000)))
    assert sorted(counts) == game.legal_actions()
    assert all(880 < count < 1120 for count in counts.values())


@pytest.mark.parametrize(
    ("spec", "worlds"), [("pimc", 32), ("pimc:64", 64), ("PIMC: 1", 1), ("pimc:1024", 1024)]
)
def test_pimc_takes_its_number_of_worlds(spec, worlds):
    assert load_bot(spec).worlds == worlds


@pytest.mark.parametrize("worlds", ["0", "-3", "1025", "", "1.5", "many", "8:8", "²", "9" * 5000])
def test_a_bad_number_of_worlds_names_the_range(worlds):
    with pytest.raises(SkatError, match="worlds must be a whole number from 1 to 1,024"):
        load_bot(f"pimc:{worlds}")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("heuristc", "did you mean 'heuristic'"),
        ("pmic", "did you mean 'pimc'"),
        ("", r"unknown bot ''.*oracle \(it cheats\)"),
        ("random:3", "unknown bot"),
        ("x" * 5000, "unknown bot"),
        ("missing.onnx", "no policy file or run folder at missing.onnx"),
        ("runs/missing", "no policy file or run folder"),
        ("no_such_module:make", "ModuleNotFoundError"),
        ("own_bots:missing", "has no attribute 'missing'"),
        ("own_bots:broken", "RuntimeError: no weights"),
        ("own_bots:nothing", "returned None, which is no bot"),
        ("own_bots.py", "no usable policy"),
        (".", "holds no policy.onnx"),
        (None, "None is no bot"),
        (Game, "is no bot"),
    ],
    ids=lambda value: str(value)[:24],
)
@pytest.mark.usefixtures("own_module")
def test_a_bad_spec_names_the_cause(spec, cause):
    with pytest.raises(SkatError, match=cause):
        load_bot(spec)


def test_a_bad_seed_is_refused_even_by_a_bot_that_needs_none():
    with pytest.raises(SkatError, match="seed must be"):
        load_bot("heuristic", seed=-1)


@pytest.mark.usefixtures("own_module")
def test_a_factory_is_found_in_the_working_directory_and_gets_the_seed_if_it_asks():
    game = Game.deal(seed=0)
    assert choose_action(load_bot("own_bots:First", seed=5), game) == game.legal_actions()[0]
    assert load_bot("own_bots:Seeded", seed=5).player.given == 5


def test_a_bot_passes_through_and_another_player_is_wrapped():
    class ByName:
        def act(self, view):
            return "jc"

    bot = load_bot("random")
    assert load_bot(bot) is bot
    assert choose_action(load_bot(ByName()), Game.deal(seed=0)) == 7


def test_a_policy_loads_from_a_file_or_a_run_folder_and_a_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RUN, "random")
    specs = [RUN, RUN / "policy.onnx", str(RUN), "./random", Path("random")]
    assert len({self_play(load_bot(spec)) for spec in specs}) == 1
    assert type(load_bot("random")).__name__ == "RandomBot"


def test_a_name_that_starts_with_a_tilde_is_no_home_folder():
    with pytest.raises(SkatError, match="unknown bot"):
        load_bot("~nobody9")


@pytest.mark.parametrize(
    ("spec", "unused"),
    [
        ("random", "onnxruntime skat_env.bots.heuristic skat_env.bots.policy skat_env.search"),
        ("heuristic", "onnxruntime skat_env.bots.policy skat_env.bots.searching"),
        ("pimc", "onnxruntime skat_env.bots.policy skat_env.bots.searching.values"),
        ("ppo", "skat_env.bots.heuristic skat_env.bots.searching skat_env.search"),
    ],
)
def test_loading_a_bot_imports_no_other_bots_code(spec, unused):
    script = f"import sys, skat_env; skat_env.load_bot({spec!r}); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"torch", *unused.split()} & set(imported.stdout.split())
