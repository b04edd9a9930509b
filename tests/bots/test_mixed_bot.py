"""`MixedBot` gives each decision to the bot of its phase."""

import pickle

import numpy as np
import pytest

from skat_env import Bot, Game, MixedBot, SkatError, load_bot
from skat_env.bots import choose_action
from skat_env.evaluation import evaluate_deals

RULESETS = ["dealer-declares", "tournament"]


class Witness(Bot):
    def __init__(self):
        self.seen, self.heuristic = set(), load_bot("heuristic")

    def act(self, view):
        self.seen.add((view.phase, view.seat == view.declarer))
        return self.heuristic.act(view)


@pytest.mark.parametrize("ruleset", RULESETS)
def test_each_part_gets_its_own_phase(ruleset):
    base, auction, declaration, declarer, defender = parts = [Witness() for _ in range(5)]
    assert evaluate_deals(MixedBot(*parts), "heuristic", deals=8, ruleset=ruleset).edge == 0
    declaring = {"discard", "contract"} | ({"pickup", "announcement"} if ruleset == "tournament" else set())
    assert auction.seen == ({("auction", False)} if ruleset == "tournament" else set())
    assert declaration.seen == {(phase, True) for phase in declaring}
    assert (base.seen, declarer.seen, defender.seen) == (set(), {("play", True)}, {("play", False)})


@pytest.mark.parametrize("ruleset", RULESETS)
def test_a_copy_of_a_mix_of_one_bot_is_that_bot(ruleset):
    copy = pickle.loads(pickle.dumps(MixedBot("random", declarer="random")))
    mixed, plain = (evaluate_deals(bot, "heuristic", deals=30, ruleset=ruleset) for bot in (copy, "random"))
    assert mixed.to_dict() | {"bot": "random"} == plain.to_dict()


def test_a_factory_is_called_again_for_a_copy_and_for_a_seed(tmp_path, monkeypatch):
    (tmp_path / "mixed_maker.py").write_text(
        "import random\n"
        "def make(seed):\n"
        "    class Local:\n"
        "        def act(self, view, generator=random.Random(seed)):\n"
        "            return generator.choice(view.legal_actions())\n"
        "    return Local()\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    bot = MixedBot("heuristic", defender="mixed_maker:make")
    results = [evaluate_deals(each, "heuristic", deals=20) for each in (bot, pickle.loads(pickle.dumps(bot)))]
    assert results[0].to_dict() == results[1].to_dict()


def test_only_the_part_that_cheats_sees_all_cards():
    honest, game = Witness(), Game.deal(3)
    bot, oracle = MixedBot(honest, declarer="oracle"), load_bot("oracle")
    assert (bot.cheats, bot.searches, MixedBot("heuristic").cheats) == (True, True, False)
    while not game.is_over:
        expected = oracle if game.phase == "play" and game.to_move == game.declarer else honest
        action = choose_action(bot, game)
        assert action == choose_action(expected, game)
        game.apply(action)


def test_it_plays_the_rulesets_that_all_parts_play():
    assert MixedBot("heuristic").rulesets is None
    assert MixedBot("heuristic", auction="ppo-tournament-v1").rulesets == ("tournament",)
    with pytest.raises(SkatError, match="none in common"):
        MixedBot("ppo-v2", auction="ppo-tournament-v1")


def test_the_probabilities_are_the_parts():
    view = Game.deal(0, declarer=0).view(0)
    found = MixedBot("random", declaration="ppo-v2").probabilities(view)
    assert np.array_equal(found, load_bot("ppo-v2").probabilities(view))
