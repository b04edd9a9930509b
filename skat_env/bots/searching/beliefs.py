"""The belief: worlds that fit a view, weighted by what the others' calls, contract and cards give away."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.inference import draw_by_weight, resample_by_contract
from skat_env.bots.pimc_beliefs import likely_worlds
from skat_env.bots.policy import PolicyBot
from skat_env.bots.searching.thrift import distinct_views
from skat_env.engine.bits import count
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.rules import apply_action, legal_actions
from skat_env.engine.state import NOBODY, NUM_PLAYS, NUM_SEATS, TOURNAMENT_RULES, VIEW, Table
from skat_env.engine.types import Structs
from skat_env.engine.view import write_view
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.worlds import sample_worlds

_SURPLUS = 4
"""Each of the two weighings keeps one world in so many."""
# The others need not play as the policy does. So any card may come as a slip, and each counts for less.
_SLIP, _TEMPERATURE = 0.03, 2


class Belief(NamedTuple):
    worlds: Structs
    weights: NDArray[np.float64]
    """They add up to 1."""


def believe(policy: PolicyBot, view: SeatView, seed: Seed, number: int) -> Belief:
    """At most `number` worlds: one that is drawn twice is kept once, with twice the weight."""
    generator = np.random.default_rng(derive_seed(seed, "belief"))
    worlds = _fitting_the_declaration(view, seed, _SURPLUS * number, generator)
    fits = _log_likelihoods(policy, view, worlds) / _TEMPERATURE
    rows, draws = np.unique(draw_by_weight(np.exp(fits - fits.max()), number, generator), return_counts=True)
    return Belief(worlds[rows], draws / number)


def glance(view: SeatView, seed: Seed, number: int) -> Belief:
    """A far cheaper belief, which does not ask why the others chose their cards."""
    worlds = _fitting_the_declaration(view, seed, number, np.random.default_rng(derive_seed(seed, "belief")))
    return Belief(worlds, np.full(number, 1 / number))


def _fitting_the_declaration(
    view: SeatView, seed: Seed, number: int, generator: np.random.Generator
) -> Structs:
    """Calls and declarations are judged by `heuristic`'s tables, which cost far less than the policy."""
    if view.ruleset.has_auction:
        return likely_worlds(view, seed, number, _SURPLUS * number)
    if view.seat == view.declarer:
        return sample_worlds(view.struct, random_streams(seed), number)
    candidates = sample_worlds(view.struct, random_streams(seed), _SURPLUS * number)
    return resample_by_contract(candidates, number, generator)


def _log_likelihoods(policy: PolicyBot, view: SeatView, worlds: Structs) -> NDArray[np.float64]:
    """For each world, of the cards that the other two have chosen."""
    most = len(worlds) * len(view.plays)
    views, rows, cards = np.zeros(most, VIEW), np.empty(most, np.int64), np.empty(most, np.int64)
    found = _write_choices(worlds, worlds.copy(), views, rows, cards) if most else 0
    if not found:
        return np.zeros(len(worlds))
    distinct, twins = distinct_views(views[:found])
    chances = policy.probabilities_batch(distinct)[twins, cards[:found]]
    return np.asarray(np.bincount(rows[:found], np.log(chances + _SLIP), len(worlds)))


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
