"""The evaluator of a policy's search: playouts, and what their ends are worth in a round or a match."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.heuristic import HeuristicBot
from skat_env.bots.playout import play_out, round_rewards
from skat_env.engine import many
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.scoring import RewardWeights, is_decided
from skat_env.engine.state import (
    HAND_SIZE,
    NO_TARGET,
    NOBODY,
    NUM_SEATS,
    OUTCOME,
    ROUND_OVER,
    TOURNAMENT_RULES,
    Public,
)
from skat_env.engine.types import Structs
from skat_env.game import Tables
from skat_env.game.round import copied
from skat_env.game.rulesets import DEALER_DECLARES, TOURNAMENT, Ruleset, ruleset_of
from skat_env.game.view import SeatView
from skat_env.search.solver import thread_solver


class RoundEvaluator(NamedTuple):
    """How a ruleset's single rounds are valued."""

    weights: RewardWeights
    opening_weights: RewardWeights
    solver_weight: float
    """Of the reward under best open-card play, beside the playout's."""
    solved_tricks: int
    """Before so many last tricks, the solver is too slow, or tells nothing that the playouts do not."""
    searched_tricks: int
    """Before so many last tricks, a search finds no better cards than the policy does."""
    temperature: float
    """At which the other seats sample their cards in a playout, since a stranger is not the policy."""


ROUND_EVALUATORS = {
    # Card points break ties between openings. Playouts help only once the solver is quick enough to join in.
    DEALER_DECLARES.name: RoundEvaluator(
        RewardWeights(win=1),
        RewardWeights(win=1, points=0.1),
        solver_weight=1,
        solved_tricks=8,
        searched_tricks=8,
        temperature=0,
    ),
    # A reward counts hundreds of tournament points.
    TOURNAMENT.name: RoundEvaluator(
        RewardWeights(points=100),
        RewardWeights(points=100),
        solver_weight=1 / 3,
        solved_tricks=5,
        searched_tricks=HAND_SIZE,
        temperature=3,
    ),
}
_TYPICAL_ROUNDS = 4096
_FUTURES = 64


def are_decided(views: Structs) -> NDArray[np.bool_]:
    """Whether no card matters any more. That happens only in single rounds that are just won or lost."""
    decided = np.empty(len(views), np.bool_)
    _write_decided(views, decided)
    return decided


@kernel
def _write_decided(views: Structs, decided: NDArray[np.bool_]) -> None:
    for row in range(len(views)):
        public = views[row].public
        is_plain_round = public.ruleset != TOURNAMENT_RULES and public.target == NO_TARGET
        decided[row] = is_plain_round and is_decided(public, views[row].discards)


def move_values(view: SeatView, after: Structs, finished: Structs) -> NDArray[np.float64]:
    """[worlds, moves], from the tables just after each move and the same tables at the end of the round."""
    if view.in_match:
        return match_chances(finished, view.seat)
    evaluator = ROUND_EVALUATORS[view.ruleset.name]
    weights = evaluator.weights if view.phase == "play" else evaluator.opening_weights
    values = round_rewards(finished.ravel(), weights)[:, view.seat].astype(np.float64)
    if len(view.hand) <= evaluator.solved_tricks:
        # A playout models the others by the policy, and the solver lets them see all cards.
        values += evaluator.solver_weight * _solved_rewards(view, after.ravel(), weights)
    return values.reshape(after.shape)


def _solved_rewards(view: SeatView, tables: Structs, weights: RewardWeights) -> NDArray[np.floating]:
    if not view.ruleset.has_auction:
        stake = weights.win * (1 if view.seat == view.declarer else -0.5)
        return np.where(thread_solver().are_made(tables), stake, -stake)
    scored = copied(tables)
    scored["public"]["value"], scored["public"]["phase"] = thread_solver().game_values(tables), ROUND_OVER
    return round_rewards(scored, weights)[:, view.seat]


def match_chances(finished: Structs, seat: int) -> NDArray[np.float64]:
    """[worlds, moves]: the chance of winning the match or list, if typical rounds follow.

    A world's moves share their sampled futures, so that luck cancels out between them.
    """
    chances = np.zeros(finished.shape)
    typical = _typical_gains(ruleset_of(finished.ravel()))
    _write_chances(finished, seat, typical, np.empty(NUM_SEATS, np.int64), chances)
    return chances


@functools.cache
def _typical_gains(ruleset: Ruleset) -> Ints:
    """[rounds, 3]: the scores of `heuristic` in self-play, with seats counted from the first leader."""
    tables, outcomes = Tables(_TYPICAL_ROUNDS, seed=0, ruleset=ruleset), np.zeros(_TYPICAL_ROUNDS, OUTCOME)
    tables.deal(declarers=0)
    many.write_outcomes(play_out(tables.structs, HeuristicBot()), outcomes)
    return outcomes["gains"].astype(np.int64)


@kernel
def _write_chances(
    finished: Structs, seat: int, typical: Ints, scores: Ints, chances: NDArray[np.float64]
) -> None:
    for world in range(finished.shape[0]):
        for move in range(finished.shape[1]):
            for future in range(world * _FUTURES, (world + 1) * _FUTURES):
                share = _share_of_the_win(finished[world, move].public, seat, typical, future, scores)
                chances[world, move] += share / _FUTURES


@inner
def _share_of_the_win(public: Public, seat: int, typical: Ints, future: int, scores: Ints) -> float:
    winner = int(public.first_to_target)
    first = public.first_leader if public.ruleset == TOURNAMENT_RULES else public.declarer
    for each in range(NUM_SEATS):
        scores[each] = public.scores[each]
    for later in range(1, public.max_rounds - public.round_index):
        if winner == NOBODY:
            winner = _add_round(
                typical[(future + later) % len(typical)], first + later, public.target, scores
            )
    if winner != NOBODY:
        return 1.0 if winner == seat else 0.0
    best = max(scores[0], scores[1], scores[2])
    sharers = int(scores[0] == best) + int(scores[1] == best) + int(scores[2] == best)
    return int(scores[seat] == best) / sharers


@inner
def _add_round(gains: Ints, first: int, target: int, scores: Ints) -> int:
    """Return who reaches the target first, if the points come in evenly over the round."""
    winner, soonest = NOBODY, 1.0
    for role in range(NUM_SEATS):
        seat = (first + role) % NUM_SEATS
        missing = target - scores[seat]
        if missing <= soonest * gains[role]:
            winner, soonest = seat, missing / gains[role]
        scores[seat] += gains[role]
    return winner
