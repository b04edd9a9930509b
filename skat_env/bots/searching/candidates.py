"""The prior: the few moves that are worth a search, by a policy or by `heuristic`'s evaluations.

A move is a row of actions, and the likeliest comes first. An opening is the move that makes the remaining
discards and names a contract.
"""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.heuristic import HeuristicBot
from skat_env.bots.heuristic.game_choice import AFTER_DISCARDS, expected_gain
from skat_env.bots.searching.inference import evaluate_hands
from skat_env.engine import many
from skat_env.engine.cards import NUM_TOURNAMENT_CONTRACTS, card_set
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import FIRST_CONTRACT_ACTION, JUMP, SKAT_SIZE, VIEW
from skat_env.game.seeds import random_streams
from skat_env.game.tables import action_masks
from skat_env.game.view import SeatView
from skat_env.search.openings import after_each, openings
from skat_env.search.worlds import sample_worlds

if TYPE_CHECKING:  # `pimc` uses this module too, and needs no policy.
    from skat_env.bots.policy import PolicyBot

POLICY_ACTIONS, POLICY_OPENINGS = 5, 3
HEURISTIC_OPENINGS = 5
PAIRS_PER_CONTRACT = 4
EVALUATION_MARGIN = 40
"""How far below the best evaluation an opening may be, and still be searched."""
GAIN_MARGIN = 40
"""The same in tournament points."""


def whole_moves(policy: PolicyBot, view: SeatView) -> list[tuple[int, ...]]:
    """The moves to show a person: each action but a jump, or the likeliest discards with their contracts."""
    if view.phase == "discard":
        return [*map(tuple, likeliest_openings(policy, view).tolist())]
    probabilities = policy.probabilities(view)
    actions = sorted(view.legal_actions(), key=lambda action: -probabilities[action])
    return [(action,) for action in actions if action != JUMP]


def likeliest_actions(policy: PolicyBot, view: SeatView, actions: list[int]) -> Ints:
    probabilities = policy.probabilities(view)
    return np.reshape(sorted(actions, key=lambda action: -probabilities[action])[:POLICY_ACTIONS], (-1, 1))


def likeliest_openings(policy: PolicyBot, view: SeatView) -> Ints:
    """The policy's best few openings, and its best one for each contract, however unlikely."""
    lines, chances = _all_openings(policy, view)
    # The order of two discards makes no difference, so the likelier order stands for both.
    order = np.argsort(-chances, kind="stable")
    _, firsts, inverse = np.unique((1 << lines[order]).sum(axis=1), return_index=True, return_inverse=True)
    lines = lines[order[firsts[np.argsort(-np.bincount(inverse, chances[order]), kind="stable")]]]
    best_of_contracts = np.unique(lines[:, -1], return_index=True)[1]
    return np.asarray(lines[np.union1d(np.arange(POLICY_OPENINGS), best_of_contracts)])


def _all_openings(policy: PolicyBot, view: SeatView) -> tuple[Ints, NDArray[np.float64]]:
    table = sample_worlds(view.struct, random_streams(0), 1)  # The declarer sees the same in any world.
    lines, chances = np.empty((1, 0), np.int64), np.ones(1)
    for _ in range(1 if view.phase == "contract" else 3 - len(view.discards)):
        views = np.zeros(len(lines), VIEW)
        many.write_mover_views(after_each(table, lines), views)
        rows, actions = action_masks(views).nonzero()
        chances = chances[rows] * policy.probabilities_batch(views)[rows, actions]
        lines = np.column_stack([lines[rows], actions])
    return lines, chances


def heuristic_actions(view: SeatView) -> Ints:
    """A row for each legal action but a jump, with `heuristic`'s first."""
    own = HeuristicBot().act(view)
    return np.reshape([own, *sorted(set(view.legal_actions()) - {own, JUMP})], (-1, 1))


def heuristic_openings(hand: int, discards: int) -> Ints:
    """Without an auction: the few openings with the best evaluations."""
    lines = openings(hand, discards)
    pairs = discards | (1 << lines[:, :-1]).sum(axis=1)
    contracts = lines[:, -1] - FIRST_CONTRACT_ACTION
    evaluations = evaluate_hands(hand & ~pairs, pairs)[np.arange(len(lines)), contracts]
    best = np.argsort(-evaluations, kind="stable")[:HEURISTIC_OPENINGS]
    return np.asarray(lines[best[evaluations[best] >= evaluations.max() - EVALUATION_MARGIN]])


def heuristic_openings_at_bid(view: SeatView) -> Ints:
    """After an auction: the best few discards for each contract that expects enough at the bid."""
    choices = np.array(list(combinations(view.hand, SKAT_SIZE - len(view.discards))))
    pairs = card_set(view.discards) | (1 << choices).sum(axis=1)
    gains = np.empty((len(pairs), NUM_TOURNAMENT_CONTRACTS))
    _write_gains(card_set(view.hand), pairs, view.bid, gains)
    places = np.argsort(-gains, axis=0, kind="stable").argsort(axis=0)
    rows, contracts = np.nonzero((places < PAIRS_PER_CONTRACT) & (gains >= gains.max() - GAIN_MARGIN))
    lines = np.column_stack([choices[rows], FIRST_CONTRACT_ACTION + contracts])
    return lines[np.argsort(-gains[rows, contracts], kind="stable")]


@kernel
def _write_gains(hand: int, pairs: Ints, bid: int, gains: NDArray[np.float64]) -> None:
    for row, pair in enumerate(pairs):
        for contract in range(NUM_TOURNAMENT_CONTRACTS):
            gains[row, contract] = expected_gain(hand & ~pair, pair, contract, AFTER_DISCARDS, bid)
