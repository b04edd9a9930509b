"""A policy sees each view as part of the kind of episode that it trained on."""

import numpy as np
import pytest

from skat_env import Game, Match, load_bot
from skat_env.bots.advice import advise
from skat_env.bots.network_file import as_in_training, trained_length
from skat_env.game import Tables
from skat_env.game.rulesets import find_ruleset
from skat_env.game.settings import SINGLE_ROUND, match_length


@pytest.mark.parametrize("name", ["ppo-match", "ppo-match-v2"])
def test_a_match_policy_plays_and_advises_in_a_single_round_as_in_a_first_round(name):
    bot = load_bot(name)
    for seed in range(3):
        match = Match(seed)
        first = match.game
        alone = Game(*first.dealt, first.declarer, first.leader)
        while not alone.is_over:
            advice = advise(bot, match.view(alone.to_move))
            assert advise(bot, alone.view(alone.to_move)) == advice
            alone.apply(advice.action)
            match.apply(advice.action)


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_each_kind_of_view_becomes_exactly_the_other(ruleset):
    length, bot = match_length("match", None, None, find_ruleset(ruleset)), load_bot("random", seed=0)
    matches, rounds = Tables(20, 0, length, ruleset), Tables(20, 0, SINGLE_ROUND, ruleset)
    rounds.structs[:] = matches.structs
    rounds.structs["public"]["target"], rounds.structs["public"]["max_rounds"] = SINGLE_ROUND
    while len(rows := np.flatnonzero(~rounds.is_over)):
        alone, first = rounds.views(rows), matches.views(rows)
        later = first.copy()
        later["public"]["scores"] += (290, 40, 7)
        later["public"]["round_index"], later["public"]["first_to_target"] = 5, 0
        assert (as_in_training(alone, length) == first).all()
        assert (as_in_training(later, SINGLE_ROUND) == alone).all()
        mixed = as_in_training(np.concatenate([alone, later]), length)
        assert (mixed == np.concatenate([first, later])).all()
        assert (alone == rounds.views(rows)).all()
        actions = bot.act_batch(alone)
        rounds.apply(actions, rows)
        matches.apply(actions, rows)


@pytest.mark.parametrize(
    ("training", "length"),
    [
        ({"config": {"mode": "match", "target": 150, "max_rounds": 5}}, (150, 5)),
        ({"config": {"mode": "match"}}, (301, 12)),
        ({"config": {"mode": "round", "target": 301}}, SINGLE_ROUND),
        ({"config": {"mode": "round"}, "imitation": {}}, None),
        ({"config": {"mode": "offline"}}, None),
        ({"config": "mine.yaml"}, None),
        ("by hand", None),
    ],
)
def test_the_file_says_what_a_policy_trained_on(training, length):
    assert trained_length({"ruleset": "dealer-declares-1", "training": training}) == length
