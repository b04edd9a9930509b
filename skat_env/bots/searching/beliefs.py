"""The belief: worlds that fit a view, weighted by what the others' calls, contract and cards give away.

Every search gets its worlds from `likely_worlds`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.playout import distinct_views
from skat_env.bots.searching.inference import resample_by_auction, resample_by_contract, systematic_resample
from skat_env.engine.bits import count
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.rules import apply_action, legal_actions
from skat_env.engine.state import NOBODY, NUM_PLAYS, NUM_SEATS, TOURNAMENT_RULES, VIEW, Table
from skat_env.engine.types import Structs
from skat_env.engine.view import write_view
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.sampling import sample_tables
from skat_env.search.worlds import sample_worlds

if TYPE_CHECKING:  # `pimc` uses this module too, and needs no policy.
    from skat_env.bots.policy import PolicyBot

OVERSAMPLING = 4
"""A policy's search draws this many worlds for each one that a resampling step keeps."""
# The others need not play as the policy does, so its likelihoods are smoothed and tempered.
_EPSILON, _TEMPERATURE = 0.03, 2


class WeightedWorlds(NamedTuple):
    worlds: Structs
    weights: NDArray[np.float64]
    """They add up to 1."""


def likely_worlds(
    view: SeatView, seed: Seed, number: int, oversampling: int, generator: np.random.Generator | None = None
) -> Structs:
    """Worlds for the seat to move, given the calls and the contract. The choice of cards is no evidence here.

    A `generator` replaces the seed's own when a defender resamples by the contract.
    """
    stream = random_streams(seed)
    if view.ruleset.has_auction:
        uniform = sample_tables(view.struct, stream, oversampling * number)
        return resample_by_auction(uniform, number, stream, _generator(seed, "keep"))
    if view.seat == view.declarer:  # The defenders have made no choice before the play.
        return sample_worlds(view.struct, stream, number)
    uniform = sample_worlds(view.struct, stream, oversampling * number)
    return resample_by_contract(uniform, number, generator or _generator(seed, "keep"))


def quick_belief(view: SeatView, seed: Seed, number: int) -> WeightedWorlds:
    """Likely worlds with equal weights. It asks no policy, and so costs far less than `policy_belief`."""
    worlds = likely_worlds(view, seed, number, OVERSAMPLING, _generator(seed, "belief"))
    return WeightedWorlds(worlds, np.full(number, 1 / number))


def policy_belief(policy: PolicyBot, view: SeatView, seed: Seed, number: int) -> WeightedWorlds:
    """Likely worlds, resampled by the chance that the policy would have played the others' cards.

    There are at most `number`: a world that is drawn twice is kept once, with twice the weight.
    """
    generator = _generator(seed, "belief")
    worlds = likely_worlds(view, seed, OVERSAMPLING * number, OVERSAMPLING, generator)
    log_weights = _log_likelihoods(policy, view, worlds) / _TEMPERATURE
    drawn = systematic_resample(np.exp(log_weights - log_weights.max()), number, generator)
    rows, counts = np.unique(drawn, return_counts=True)
    return WeightedWorlds(worlds[rows], counts / number)


def _generator(seed: Seed, label: str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, label))


def _log_likelihoods(policy: PolicyBot, view: SeatView, worlds: Structs) -> NDArray[np.float64]:
    """Each world's log likelihood of the cards that the other two seats chose."""
    most = len(worlds) * len(view.plays)
    views, rows, cards = np.zeros(most, VIEW), np.empty(most, np.int64), np.empty(most, np.int64)
    found = _write_choices(worlds, worlds.copy(), views, rows, cards) if most else 0
    if not found:
        return np.zeros(len(worlds))
    distinct, inverse = distinct_views(views[:found])
    chances = policy.probabilities_batch(distinct)[inverse, cards[:found]]
    return np.asarray(np.bincount(rows[:found], np.log(chances + _EPSILON), len(worlds)))


@kernel
def _write_choices(worlds: Structs, replays: Structs, views: Structs, rows: Ints, cards: Ints) -> int:
    """Write each view in which another seat chose a card, with its world and that card. Return how many."""
    found = 0
    for row in range(len(worlds)):
        now, replay = worlds[row].public, replays[row]
        _take_back_all_cards(replay)
        for index in range(now.num_plays):
            seat, card = replay.public.to_move, now.plays[index]
            if seat != now.to_move and count(legal_actions(replay)) > 1:
                write_view(replay, seat, views[found])
                rows[found], cards[found] = row, card
                found += 1
            apply_action(replay, card)
    return found


@inner
def _take_back_all_cards(table: Table) -> None:
    public = table.public
    for seat in range(NUM_SEATS):
        table.hands[seat] |= public.played[seat]
        if public.ruleset != TOURNAMENT_RULES:
            public.scores[seat] -= public.trick_points[seat]
        public.played[seat] = public.voids[seat] = public.trick_points[seat] = 0
    for index in range(NUM_PLAYS):
        public.plays[index] = 0
    public.num_plays = public.declarer_tricks = 0
    public.leader = public.to_move = public.first_leader
    public.first_to_target = NOBODY
