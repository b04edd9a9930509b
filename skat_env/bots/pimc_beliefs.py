"""What the auction and the declaration of tournament Skat say of the hidden cards.

The other seats are taken to judge a hand roughly as `heuristic` does. No deal that fits is ruled out.
"""

import math

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.heuristic.bidding import hand_worth
from skat_env.bots.heuristic.declaring import evaluate_hand
from skat_env.bots.heuristic.null_hand import evaluate_null
from skat_env.bots.heuristic.prospects import AFTER_DISCARDS, IN_HAND, best_game, expected_gain
from skat_env.bots.inference import TEMPERATURE, draw_by_weight
from skat_env.engine.bits import lowest, without_lowest
from skat_env.engine.cards import NULL
from skat_env.engine.chance import Streams, random_below
from skat_env.engine.game_value import BIDS, TOP_LEVEL, highest_bid
from skat_env.engine.jit import inner, kernel
from skat_env.engine.state import NOBODY, NUM_SEATS, OUVERT, STILL_BIDDING, Public, Table
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.sampling import sample_tables

# In tournament points.
WORTH_A_CALL = -15
"""A hand that promises this much is as likely to call as to pass."""
SPREAD = 12
"""How far players' judgements of one hand differ."""

SURPRISE = 0.01
"""The chance that is left for a call or a game that makes no sense."""
NULL_TEMPERATURE = 12
_RESOLUTION = 1 << 30


def likely_worlds(view: SeatView, seed: Seed, number: int, candidates: int) -> Structs:
    """Worlds for the seat to move, each as likely as the others' calls and game make it.

    This is Bayes' rule by importance sampling from so many uniform candidates.
    """
    stream = random_streams(seed)
    worlds, weights = sample_tables(view.struct, stream, candidates), np.empty(candidates)
    _weigh_worlds(worlds, stream, weights)
    return worlds[draw_by_weight(weights, number, np.random.default_rng(derive_seed(seed, "keep")))]


@kernel
def _weigh_worlds(worlds: Structs, stream: Streams, weights: NDArray[np.float64]) -> None:
    for row in range(len(worlds)):
        world, weight = worlds[row], 1.0
        public = world.public
        for steps in range(1, NUM_SEATS):
            seat = seat_after(public.to_move, steps)
            cards = world.hands[seat] | public.played[seat] | world.discards * (seat == public.declarer)
            weight *= _chance_of_calls(public, seat, cards & ~world.skat)
        if public.declarer != NOBODY and public.declarer != public.to_move:
            if not public.is_hand:
                weight *= _redraw_discards(world, stream)
            weight *= _chance_of_game(world)
        weights[row] = weight


@inner
def _chance_of_calls(public: Public, seat: int, dealt: int) -> float:
    """That a seat with these ten cards goes as far as it did, and no further if it has passed."""
    reached, passed_at = public.levels[seat], public.passed_at[seat]
    chance = _chance_of_calling(dealt, reached) if reached else 1.0
    if passed_at != STILL_BIDDING:
        was_listening = passed_at > reached and seat != seat_after(public.first_leader, 2)
        refused = passed_at if was_listening else passed_at + 1
        chance -= _chance_of_calling(dealt, refused) if refused <= TOP_LEVEL else 0.0
    return SURPRISE + max(chance, 0.0)


@inner
def _chance_of_calling(dealt: int, level: int) -> float:
    return _chance_of_preferring(hand_worth(dealt, BIDS[level]) - WORTH_A_CALL)


@inner
def _chance_of_game(world: Table) -> float:
    """That the declarer names this contract sooner than another; and dares it, in a Hand game."""
    public, bid = world.public, highest_bid(world.public)
    kept = world.hands[public.declarer] | public.played[public.declarer]
    stage, discards = (IN_HAND, 0) if public.is_hand else (AFTER_DISCARDS, world.discards)
    gain = expected_gain(kept, discards, public.contract, stage, bid)
    rival = hand_worth(kept, bid) if public.is_hand else best_game(kept, discards, stage, bid)[0]
    return SURPRISE + _chance_of_preferring(gain - rival)


@inner
def _chance_of_preferring(advantage: float) -> float:
    return 1 / (1 + math.exp(-advantage / SPREAD))


@inner
def _redraw_discards(world: Table, stream: Streams) -> float:
    """Have the declarer put away a likely pair of the same twelve cards, and return the world's weight.

    The choice is a softmax over the evaluations in the contract. The weight is the mean chance of the pairs
    that fit the play, since twelve cards with more such pairs were drawn more often to begin with.
    """
    public = world.public
    played, voids = public.played[public.declarer], public.voids[public.declarer]
    unplayed = world.hands[public.declarer] | world.discards
    kept = ~world.discards if public.announcement == OUVERT else played
    all_odds = fitting_odds = 0.0
    fitting, firsts = 0, unplayed | played
    while firsts:
        first = 1 << lowest(firsts)
        firsts = seconds = without_lowest(firsts)
        while seconds:
            pair, seconds = first | 1 << lowest(seconds), without_lowest(seconds)
            odds = _odds_of_discarding(unplayed | played, pair, public.contract)
            all_odds += odds
            if pair & kept == 0 and unplayed & ~pair & voids == 0:
                fitting, fitting_odds = fitting + 1, fitting_odds + odds
                if random_below(stream, 0, _RESOLUTION) < _RESOLUTION * (odds / fitting_odds):
                    world.discards = pair
    world.hands[public.declarer], world.first_discard = unplayed & ~world.discards, lowest(world.discards)
    return fitting_odds / all_odds / fitting


@inner
def _odds_of_discarding(twelve: int, pair: int, contract: int) -> float:
    if contract == NULL:
        return math.exp(evaluate_null(twelve & ~pair, pair) / NULL_TEMPERATURE)
    return math.exp(evaluate_hand(twelve & ~pair, pair, contract) / TEMPERATURE)
