"""The tournament observation forgets nothing, and no view leaks anything."""

import random

import numpy as np
import pytest
from tournament_referee import positions

from skat_env import Game, Match
from skat_env.encoding import decode_observation, encode_observations, encode_states, observation_layout
from skat_env.encoding.encodings import encode_inputs
from skat_env.history import history_of, view_from_history


@pytest.mark.parametrize("seed", range(40))
def test_the_view_comes_back_from_its_observation_and_from_its_history(seed):
    table = Match(seed, max_rounds=3, ruleset="tournament") if seed % 10 == 0 else None
    for step, position in enumerate(positions(seed, table)):
        view = position.view(step % 3)
        compact, floats = (encode_observations(view.struct, dtype)[0] for dtype in ("uint8", "float32"))
        assert np.array_equal(observation_layout(view.ruleset).to_float(compact), floats)
        assert floats.max() <= 1
        assert decode_observation(compact, view.seat) == view
        assert view_from_history(**history_of(view)) == view


def with_hidden_cards_swapped(game, seat, chance):
    """The same actions on a deal in which two cards that the seat has not seen change places, if legal."""
    view = game.view(seat)
    hidden = sorted(set(range(32)).difference(view.hand, view.plays, view.discards, view.open_hand))
    first, second = chance.sample(hidden, 2) if len(hidden) > 1 else (0, 0)
    swap = {first: second, second: first}
    *hands, skat = ([swap.get(card, card) for card in cards] for cards in (*game.dealt.hands, game.skat))
    other = Game(hands, skat, leader=game.leader, ruleset="tournament")
    for action in (swap.get(action, action) for action in game.actions):
        if action not in other.legal_actions():
            return None
        other.apply(action)
    return other


def test_swapping_hidden_cards_changes_nothing_that_a_seat_gets():
    chance, hand_skats, other_discards = random.Random(0), 0, 0
    for seed in range(120):
        for game in positions(seed):
            seat = chance.randrange(3)
            if not game.is_over and (other := with_hidden_cards_swapped(game, seat, chance)):
                views = np.concatenate(
                    [game.view(seat).struct, other.view(seat).struct], dtype=game.view(0).struct.dtype
                )
                assert views[0] == views[1]
                shown = encode_inputs(views, ["observation", "action_mask", "history", "phase"])
                assert all(np.array_equal(*arrays) for arrays in shown.values())
                other_discards += not game.is_hand and set(game.discards) != set(other.discards)
                hand_skats += game.is_hand and seat == game.declarer and game.skat != other.skat
    assert other_discards > 5
    assert hand_skats > 10


def test_who_sees_the_skat_and_the_open_hand():
    seen = set()
    for seed in range(60):
        for game in positions(seed):
            for view in map(game.view, range(3)):
                picked_up = view.seat == game.declarer and game.phase != "pickup" and not game.is_hand
                is_open = game.declarer is not None and (game.announcement == "ouvert" or game.is_over)
                assert view.skat == (game.skat if picked_up else ())
                assert set(view.discards) == set(game.discards if picked_up or game.is_over else ())
                assert view.open_hand == (game.hands[game.declarer] if is_open else ())
                seen.add((picked_up, is_open))
    assert len(seen) == 4


def test_the_state_shows_all_cards():
    game = Game.deal(1, ruleset="tournament")
    state, layout = encode_states(game.struct)[0], observation_layout(game.ruleset)
    parts = (state[layout["hand"]], state[-64:-32], state[-32:], state[layout["skat"]])
    assert [tuple(np.flatnonzero(part)) for part in parts] == [*game.hands, game.skat]
