"""`Game` and `Match` explain bad input, and their copies are whole and independent."""

import copy
import pickle
import random

import pytest
from scripted import HANDS, SCRIPT, SKAT, play, positions

from skat_env import Game, IllegalActionError, MalformedActionError, Match, SkatError


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hands": HANDS[:2]}, "a list of 3 hands"),
        ({"hands": " ".join(HANDS)}, "a list of 3 hands"),
        ({"hands": None}, "a list of 3 hands"),
        ({"hands": [HANDS[0], HANDS[1] + " DA", HANDS[2]]}, "seat 1 has 11 cards"),
        ({"hands": [HANDS[0], HANDS[1].replace("SA", "jc"), HANDS[2]]}, "duplicate card: CJ"),
        ({"hands": [HANDS[0].replace("SJ", "CJ"), *HANDS[1:]], "skat": None}, "duplicate card: CJ"),
        ({"hands": [HANDS[0].replace("SJ", "S6"), *HANDS[1:]]}, "unknown card 'S6'"),
        ({"skat": "DA"}, "the skat has 1 cards"),
        ({"skat": "DA DA"}, "duplicate card: DA"),
        ({"skat": [30, 32]}, "from 0 to 31, not 32"),
        ({"declarer": 3}, "declarer must be"),
        ({"declarer": 0, "ruleset": "tournament"}, "the auction finds the declarer"),
        ({"leader": -1}, "leader must be"),
    ],
)
def test_a_bad_deal_is_refused_with_its_cause(changes, cause):
    with pytest.raises(SkatError, match=cause):
        Game(**{"hands": HANDS, "skat": SKAT, **changes})


@pytest.mark.parametrize(
    ("steps", "action", "cause"),
    [
        (0, "grand", "two cards must be discarded first"),
        (0, "SA", "SA is not in seat 0's hand"),
        (1, "DA", "DA is not in seat 0's hand"),
        (2, "CJ", "a contract must be named now"),
        (3, "clubs", "the contract is already named"),
        (3, "DT", "DT is not in seat 0's hand"),
        (13, "SA", "clubs were led and must be followed, with C8 or C9"),
        (33, "CJ", "the round is over"),
    ],
)
def test_an_illegal_action_is_refused_with_its_cause(steps, action, cause):
    game = play(Game(HANDS, SKAT), SCRIPT[:steps])
    with pytest.raises(IllegalActionError, match=cause) as raised:
        game.apply(action)
    assert not isinstance(raised.value, MalformedActionError)
    assert play(game, SCRIPT[steps:]).declarer_points == 66


@pytest.mark.parametrize("start", [Game.deal, Match])
@pytest.mark.parametrize("action", [-1, 37, 64 + 7, 2**64, 7.0, True, None, "C6", [7], b"CJ"])
def test_a_malformed_action_changes_nothing(start, action):
    game = start(0)
    before = pickle.dumps(game)
    with pytest.raises(MalformedActionError):
        game.apply(action)
    assert pickle.dumps(game) == before


@pytest.mark.parametrize("seat", [-1, 3, None, 1.0, "0"])
def test_only_the_three_seats_have_views(seat):
    with pytest.raises(SkatError, match="seat must be"):
        Game.deal(0).view(seat)


def test_a_seat_that_is_not_to_move_has_no_legal_action():
    view = Game(HANDS, SKAT).view(1)
    assert (view.legal_actions(), view.why_illegal("SA")) == ([], "it is seat 0's turn")


@pytest.mark.parametrize("start", [Game.deal, Match])
@pytest.mark.parametrize(
    "duplicate",
    [lambda game: game.copy(), copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game, 5))],
)
def test_a_copy_is_whole_and_independent(start, duplicate):
    game = start(0)
    for _ in range(10):
        game.apply(game.legal_actions()[0])
    twin, before = duplicate(game), game.view(0)
    twin_views = [position.view(0) for position in positions(twin, random.Random(0))]
    assert game.view(0) == before
    assert [position.view(0) for position in positions(game, random.Random(0))] == twin_views


def test_views_compare_and_hash_by_value():
    game = Game.deal(0)
    assert len({game.view(0), game.copy().view(0), pickle.loads(pickle.dumps(game.view(0)))}) == 1
    assert game.view(0) != game.view(1)
    assert game.view(0) != Match(0).view(0)
