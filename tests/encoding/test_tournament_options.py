"""The tournament's features for the built-in actor and critic."""

import hashlib
import json

import numpy as np
import pytest
from record_samples import FIXTURES
from referee import DECK
from tournament_referee import positions

from skat_env import Game
from skat_env.encoding import encode_observations, encode_options
from skat_env.encoding.critic import first_seats
from skat_env.encoding.encodings import encode_positions, encodings_of
from skat_env.encoding.tournament.critic import TOURNAMENT_POSITION
from skat_env.encoding.tournament.options import TOURNAMENT_FRAME
from skat_env.game.tables import view_structs


@pytest.fixture(scope="module")
def games():
    return [game.copy() for seed in range(150) for game in positions(seed) if not game.is_over]


def test_each_legal_action_and_no_other_is_an_option_of_its_own_views_frames(games):
    views = view_structs([game.view(game.to_move) for game in games])
    before, encoded = views.tobytes(), encode_options(views)
    assert views.tobytes() == before
    encodings = encodings_of(games[0].ruleset)
    assert encoded.frames.shape[1] == encodings.frame.itemsize
    assert encoded.options.shape[1] == encodings.option.itemsize
    assert np.array_equal(np.unique(encoded.option_actions), np.flatnonzero(encoded.action_mask))
    for row in range(0, len(games), 40):
        alone, own = encode_options(views[row : row + 1]), encoded.option_actions // 48 == row
        assert np.array_equal(alone.options, encoded.options[own])
        assert np.array_equal(alone.frames[alone.option_frames], encoded.frames[encoded.option_frames[own]])


def test_the_frames_of_a_bid_say_what_each_game_is_worth_and_how_safe_null_is():
    hand = "CJ SJ H7 H8 H9 HK HA S7 S9 DQ"
    rest = [card for card in DECK if card not in hand]
    game = Game([rest[:10], hand, rest[10:20]], ruleset="tournament")
    for action in game.actions_for_call(33)[:-1]:
        game.apply(action)
    hearts, grand, null = encode_options(game.view(1).struct).frames.ravel().view(TOURNAMENT_FRAME)
    assert [frame["worth"]["value"] for frame in (hearts, grand, null)] == [30, 72, 23]
    assert (hearts["worth"]["covers_bid"] > 0).tolist() == [False, True, True]
    # Hearts and spades are safe. Four clubs lie below the jack, and five diamonds below the queen.
    assert (null["null_risk"]["total"], null["null_risk"]["unsafe_suits"]) == (9 * 12, 60)


def test_the_critic_sees_the_same_whichever_seat_is_forehand(games):
    for game in games[::25]:
        hands, skat = game.dealt
        turned = Game([hands[2], *hands[:2]], skat, leader=(game.leader + 1) % 3, ruleset="tournament")
        for action in game.actions:
            turned.apply(action)
        first, second = (encode_positions(each.struct, np.zeros((1, 3), np.int8)) for each in (game, turned))
        assert first.shape == (1, TOURNAMENT_POSITION.itemsize)
        assert first.any()
        assert np.array_equal(first, second)
        assert first_seats(turned.struct) == (first_seats(game.struct) + 1) % 3


@pytest.mark.parametrize("forehand", range(3))
def test_a_deal_that_was_passed_in_has_no_game_for_the_critic(forehand):
    game = Game.deal(0, leader=forehand, ruleset="tournament")
    for _ in range(3):
        game.apply("pass")
    (position,) = encode_positions(game.struct, np.zeros((1, 3), np.int8)).ravel().view(TOURNAMENT_POSITION)
    assert not position["forehand"].any()
    assert not position["is_picking_up"]
    assert not position["worth"]["value"]


def test_version_1_of_the_tournaments_encodings_is_as_it_was_recorded(games):
    """Policy files depend on these bytes. A deliberate change needs a new version of the encoding."""
    views = view_structs([game.view(game.to_move) for game in games])
    arrays = {
        "tournament-observation": [encode_observations(views, "uint8")],
        "tournament-options": encode_options(views),
    }
    digests = {
        name: hashlib.sha256(b"".join(map(np.ndarray.tobytes, parts))).hexdigest()
        for name, parts in arrays.items()
    }
    assert digests == json.loads((FIXTURES / "tournament-encodings-v1.json").read_text())
