"""Tournament Skat in our record format, and as arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_samples import play_randomly, random_game, same_position, tournament_game

from skat_env import Match, SkatError
from skat_env.records import array_batches, first_position, parse_record, record_line, to_arrays

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(0, 60))
def test_any_position_comes_back(seed, actions):
    game = tournament_game(seed, actions)
    assert same_position(parse_record(record_line(game)).game, game)


@given(seeds, st.integers(0, 170))
def test_any_position_of_a_list_comes_back_and_replays(seed, actions):
    game = play_randomly(Match(seed, max_rounds=4, ruleset="tournament"), seed, actions).game
    assert same_position(parse_record(record_line(game)).game, game)
    replayed = first_position(game)
    for action in game.actions:
        replayed.apply(action)
    assert same_position(replayed, game)


def test_rows_are_what_each_seat_saw():
    games, rows = [tournament_game(seed) for seed in range(40)], []
    assert {game.declarer_won for game in games} == {True, False, None}
    for index, played in enumerate(games):
        game = first_position(played)
        for action in played.actions:
            view = game.view(game.to_move)
            outcome = 0 if played.declarer is None else 1 if played.outcome.won_by(view.seat) else -1
            rows.append((view.observation(), view.action_mask(), action, view.seat, outcome, index))
            game.apply(action)
    for found, expected in zip(to_arrays(games), zip(*rows, strict=True), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_no_rows_still_have_the_rulesets_widths():
    whole, none = to_arrays([tournament_game(0)]), to_arrays([tournament_game(0)], players="nobody")
    assert (none.observation.shape, none.action_mask.shape) == ((0, whole.observation.shape[1]), (0, 48))


def test_two_rulesets_do_not_share_arrays():
    with pytest.raises(SkatError, match="mix the rulesets dealer-declares and tournament"):
        list(array_batches([random_game(0), tournament_game(0)], games=1))
