"""Open-card analysis of a round."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from record_samples import FIXTURES, random_game

from skat_env import SkatError
from skat_env.analysis import analyze
from skat_env.notation import card_names
from skat_env.records import first_position, read_record
from skat_env.search import action_values

LAST_TRICKS = 21


def after(game, action):
    following = game.copy()
    following.apply(action)
    return following


def minimax(game):
    if game.is_over:
        return game.declarer_points
    best = max if game.to_move == game.declarer else min
    return best(minimax(after(game, action)) for action in game.legal_actions())


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(LAST_TRICKS, 33))
def test_mistakes_agree_with_plain_minimax(seed, length):
    game, expected = random_game(seed, length), []
    for index in range(LAST_TRICKS, length):
        position, action = random_game(seed, index), game.actions[index]
        values = {option: minimax(after(position, option)) for option in position.legal_actions()}
        sign = 1 if position.to_move == game.declarer else -1
        if better := {
            option: value for option, value in values.items() if sign * (value - values[action]) > 0
        }:
            cost = max(abs(value - values[action]) for value in better.values())
            expected.append((index, position.to_move, cost, better))
    analysis = analyze(game, LAST_TRICKS)
    assert [(found.index, found.seat, found.cost, found.better) for found in analysis.mistakes] == expected
    assert analysis.last_value == minimax(game)


def test_a_round_that_changed_hands():
    game = read_record(FIXTURES / "records-v1.jsonl", 2).game
    analysis = analyze(game)
    assert (analysis.first_value, analysis.last_value) == (61, 60)
    assert [(found.trick, found.seat) for found in analysis.mistakes if found.decisive] == [
        (None, 0),
        (3, 2),
        (7, 0),
    ]
    assert card_names([analysis.turning_point.action, *analysis.turning_point.best]) == ["D7", "HT"]
    assert [analysis.wins(seat) for seat in range(3)] == [False, True, True]
    assert analysis.could_have_won(0)

    position = first_position(game)
    for action in (*game.actions[: analysis.turning_point.index], "HT"):
        position.apply(action)
    assert minimax(position) == 69


def test_best_play_has_no_mistakes_and_gives_the_loser_no_chance():
    game = random_game(2, 12)
    while not game.is_over:
        values = action_values(game)
        game.apply((max if game.to_move == game.declarer else min)(values, key=values.get))
    analysis = analyze(game, 12)
    assert (analysis.mistakes, analysis.turning_point, analysis.first_value) == (
        (),
        None,
        game.declarer_points,
    )
    assert analysis.could_have_won(game.declarer) == game.declarer_won
    assert analysis.could_have_won((game.declarer + 1) % 3) != game.declarer_won


def test_a_record_is_analysed_from_its_players_first_choice():
    record = read_record(FIXTURES / "records-v1.jsonl", 1)
    record.info["hand_game"] = True
    assert (analyze(record).start, analyze(record.game).start) == (2, 0)
    with pytest.raises(SkatError, match="a Game or a Record"):
        analyze(record.game.view(0))
