"""One outcome for each round, and the step that ends it."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import skat_env
from skat_env import Match, SkatError
from skat_env.game import Tables, outcomes
from skat_env.game.tables import action_masks


@pytest.mark.parametrize("seed", range(20))
def test_the_outcome_agrees_with_the_tricks_and_is_the_same_in_each_view(seed):
    match, choose = Match(seed, max_rounds=2), random.Random(seed).choice
    while not match.is_over:
        assert match.game.outcome is None
        match.apply(choose(match.legal_actions()))
    game, outcome = match.game, match.game.outcome
    lost = sum(trick.points for trick in game.tricks if trick.winner != game.declarer)
    assert (outcome.declarer_points, outcome.defender_points, outcome.declarer_won) == (
        120 - lost,
        lost,
        lost < 60,
    )
    assert [outcome.won_by(seat) for seat in range(3)].count(True) == (1 if lost < 60 else 2)
    assert np.add(match.rounds[0].outcome.gains, outcome.gains).tolist() == list(match.scores)
    assert all(game.view(seat).outcome == outcome for seat in range(3))


def test_a_step_reports_the_end_of_a_round_though_the_match_goes_on():
    batch = skat_env.BatchEnv(2, seed=0, mode="match")
    batch.reset()
    ends = []
    for number in range(1, 70):
        assert not batch.step(batch.sample_actions()).terminated.any()
        ends += [number] * batch.round_ended.sum()
    assert ends == [33, 33, 66, 66]


def test_an_unfinished_round_has_no_outcome():
    with pytest.raises(SkatError, match="only a finished round"):
        outcomes(Tables(2, seed=0).structs)


def test_two_threads_cannot_both_take_one_action():
    tables, twin = Tables(20_000, seed=0), Tables(20_000, seed=0)
    with ThreadPoolExecutor(2) as threads:
        for _ in range(33):
            actions = action_masks(twin.views()).argmax(axis=1)
            twin.apply(actions)
            tries = [threads.submit(tables.apply, actions) for _ in range(2)]
            assert [done.exception() for done in tries].count(None) == 1
    assert tables.structs.tobytes() == twin.structs.tobytes()
