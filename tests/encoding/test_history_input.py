"""`history` and `phase` tell what a seat saw of a round. The swap tests show that they tell no more."""

import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skat_env import BatchEnv, Game, SkatError
from skat_env.encoding import decode_observation, encode_histories
from skat_env.encoding.encodings import encode_inputs
from skat_env.encoding.phase import PHASES
from skat_env.engine.state import BID, HOLD, JUMP, PASS
from skat_env.game.rulesets import RULESETS, TOURNAMENT
from skat_env.history import history_of, view_from_history

each_ruleset = pytest.mark.parametrize("ruleset", RULESETS, ids=lambda ruleset: ruleset.name)


def seen_by(view, moves):
    """The history that a view must give after `moves`, which are the (seat, action, phase) really applied."""
    ruleset, rows = view.ruleset, []
    discards = sorted(action for _, action, phase in moves if phase == "discard")
    for seat, action, phase in moves:
        if phase == "discard":
            if seat != view.seat and view.phase == "discard":
                continue
            action = discards.pop(0) if seat == view.seat else ruleset.num_actions
        rows.append([(seat - view.seat) % 3, action])
    return rows + [[-1, -1]] * (ruleset.max_actions - len(rows))


def positions(game, choose):
    """The moves so far, at each position of a game up to its end."""
    moves = []
    yield moves
    while not game.is_over:
        moves.append((game.to_move, choose(game.legal_actions()), game.phase))
        game.apply(moves[-1][1])
        yield moves


def random_choice(seed):
    """Each seed has its own liking for passes and jumps, so that auctions of all lengths occur."""
    rng = random.Random(seed)
    weights = {PASS: rng.choice([0.05, 1, 5]), JUMP: rng.choice([0.05, 1, 10])}
    return lambda legal: rng.choices(legal, [weights.get(action, 1) for action in legal])[0]


def check_every_position(game, choose):
    for moves in positions(game, choose):
        for view in map(game.view, range(3)):
            assert view.history().tolist() == seen_by(view, moves)
    return moves


@each_ruleset
@settings(max_examples=40)
@given(seed=st.integers(0, 2**32), leader=st.integers(0, 2))
def test_every_seat_gets_the_actions_that_were_applied(ruleset, seed, leader):
    check_every_position(Game.deal(seed, leader=leader, ruleset=ruleset), random_choice(seed))


@pytest.mark.parametrize(
    "calls",
    [
        [PASS, PASS, PASS],
        [PASS, PASS, JUMP, JUMP, BID],
        [PASS, JUMP, BID, HOLD, PASS],
        [BID, PASS, JUMP, BID, HOLD, BID, PASS],
        [*[JUMP] * 62, BID, HOLD, PASS, PASS],
        [PASS, PASS, *[JUMP] * 62, BID],
    ],
)
def test_each_shape_of_auction_is_read_back(calls):
    script = iter(calls)
    check_every_position(Game.deal(0, ruleset=TOURNAMENT), lambda legal: next(script, legal[0]))


@each_ruleset
def test_the_longest_round_fills_the_history(ruleset):
    script = iter([BID, HOLD] * 63 if ruleset is TOURNAMENT else [])
    moves = check_every_position(Game.deal(0, ruleset=ruleset), lambda legal: next(script, legal[0]))
    assert len(moves) == ruleset.max_actions


@each_ruleset
def test_in_a_match_a_batch_gives_the_current_round_alone(ruleset):
    batch = BatchEnv(4, seed=0, mode="match", max_rounds=3, ruleset=ruleset)
    batch.reset()
    moves, later_rounds = [[] for _ in range(4)], 0
    for _ in range(120):
        histories, actions = batch.history(), batch.sample_actions()
        assert histories.dtype == np.int64
        for row, game in enumerate(map(batch.tables.game, range(4))):
            assert histories[row].tolist() == seen_by(game.view(game.to_move), moves[row])
            moves[row].append((game.to_move, actions[row], game.phase))
            later_rounds += game.round_index > 0
        batch.step(actions)
        moves = [[] if ended else each for each, ended in zip(moves, batch.round_ended, strict=True)]
    assert later_rounds > 100


@each_ruleset
def test_a_start_has_the_moves_that_led_to_it(ruleset):
    batch = BatchEnv(8, seed=0, start_at="play", ruleset=ruleset)
    batch.reset()
    for history, game in zip(batch.history(), map(batch.tables.game, range(8)), strict=True):
        declarer = None if ruleset is TOURNAMENT else game.declarer
        replay, script = Game(*game.dealt, declarer, game.leader, ruleset=ruleset), iter(game.actions)
        moves = next(
            moves for moves in positions(replay, lambda _, s=script: next(s)) if replay.phase == "play"
        )
        assert history.tolist() == seen_by(game.view(game.to_move), moves)


@each_ruleset
@pytest.mark.parametrize("seed", range(3))
def test_a_typed_or_decoded_view_has_the_history_of_the_real_one(ruleset, seed):
    game = Game.deal(seed, ruleset=ruleset)
    for _ in positions(game, random_choice(seed)):
        view = game.view(game.to_move or 0)
        typed = view_from_history(**json.loads(json.dumps(history_of(view))))
        for twin in (typed, decode_observation(view.observation(), view.seat)):
            assert (twin.history() == view.history()).all()


@each_ruleset
def test_the_phase_is_that_of_the_next_decision(ruleset):
    game, met = Game.deal(0, ruleset=ruleset), set()
    while not game.is_over:
        side = "declarer" if game.to_move == game.declarer else "defender"
        expected = {"auction": "auction", "play": side}.get(game.phase, "declaration")
        assert PHASES[encode_inputs(game.view(game.to_move).struct, ["phase"])["phase"][0]] == expected
        met.add(expected)
        game.apply(BID if not game.actions and ruleset is TOURNAMENT else game.legal_actions()[0])
    assert len(met) == (4 if ruleset is TOURNAMENT else 3)


def test_encode_histories_takes_views_and_refuses_tables():
    game = Game.deal(0)
    game.apply(game.legal_actions()[0])
    views = [game.view(seat) for seat in range(3)]
    assert (encode_histories(views) == [view.history() for view in views]).all()
    with pytest.raises(SkatError, match="views"):
        encode_histories(game.struct)
