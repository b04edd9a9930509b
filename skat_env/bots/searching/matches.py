"""The chance of winning a match or a list from the end of a round, if typical rounds follow."""

import functools

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.heuristic import HeuristicBot
from skat_env.bots.rollouts import play_out
from skat_env.engine import many
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import NOBODY, NUM_SEATS, OUTCOME, TOURNAMENT_RULES, Public
from skat_env.engine.types import Structs
from skat_env.game import Tables
from skat_env.game.rulesets import Ruleset, ruleset_of

_TYPICAL_ROUNDS = 4096
_FUTURES = 64


def match_chances(finished: Structs, seat: int) -> NDArray[np.float64]:
    """[worlds, moves]. A world's moves meet the same futures, so that luck cancels out between them."""
    chances = np.zeros(finished.shape)
    typical = _typical_gains(ruleset_of(finished.ravel()))
    _write_chances(finished, seat, typical, np.empty(NUM_SEATS, np.int64), chances)
    return chances


@functools.cache
def _typical_gains(ruleset: Ruleset) -> Ints:
    """[rounds, 3]: what three of `heuristic` score, counted from the seat that leads first."""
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
