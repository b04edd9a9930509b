"""`pimc`'s worlds: what the other seats' calls, contract and discards say about the hidden cards.

This is Bayes' rule by importance resampling: uniform worlds are weighted by the likelihood of those choices.
The other seats are assumed to judge a hand roughly as `heuristic` does, but no world that fits is ruled out.
"""

import math
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.heuristic.bidding import hand_worth
from skat_env.bots.heuristic.declaring import evaluate_hand
from skat_env.bots.heuristic.game_choice import AFTER_DISCARDS, IN_HAND, best_game, expected_gain
from skat_env.bots.heuristic.null import evaluate_null
from skat_env.engine.bits import lowest, without_lowest
from skat_env.engine.cards import NULL, NUM_CARDS, NUM_CONTRACTS
from skat_env.engine.chance import Streams, random_below
from skat_env.engine.game_value import BIDS, TOP_LEVEL, highest_bid
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import (
    HAND_SIZE,
    NOBODY,
    NUM_SEATS,
    OUVERT,
    SKAT_SIZE,
    STILL_BIDDING,
    Public,
    Table,
)
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.sampling import sample_tables
from skat_env.search.worlds import sample_worlds

TEMPERATURE = 30
"""A declarer's choice is modelled as a softmax over the openings' evaluations, at this temperature."""
NULL_TEMPERATURE = 12
EPSILON = 0.01
"""The likelihood of a call or a game that makes no sense for the hand."""

# In tournament points.
WORTH_A_CALL = -15
"""A hand that expects this much is as likely to call as to pass."""
JUDGEMENT_NOISE = 12
"""How far players' judgements of one hand differ."""

_PAIRS = np.array(list(combinations(range(HAND_SIZE + SKAT_SIZE), SKAT_SIZE)))
_RESOLUTION = 1 << 30


def likely_worlds(view: SeatView, seed: Seed, number: int, oversampling: int) -> Structs:
    """Worlds for the seat to move, given the calls and the contract. The choice of cards is no evidence."""
    stream, generator = random_streams(seed), np.random.default_rng(derive_seed(seed, "keep"))
    if view.ruleset.has_auction:
        uniform = sample_tables(view.struct, stream, oversampling * number)
        return resample_by_auction(uniform, number, stream, generator)
    if view.seat == view.declarer:  # The defenders have made no choice before the play.
        return sample_worlds(view.struct, stream, number)
    return resample_by_contract(sample_worlds(view.struct, stream, oversampling * number), number, generator)


def systematic_resample(weights: NDArray[np.float64], number: int, generator: np.random.Generator) -> Ints:
    """Indices into the flattened weights. Evenly spaced draws repeat fewer than independent ones do."""
    cumulative = np.cumsum(weights)
    draws = (np.arange(number) + generator.random()) / number * cumulative[-1]
    return np.asarray(np.searchsorted(cumulative, draws, side="right"))


def resample_by_contract(worlds: Structs, number: int, generator: np.random.Generator) -> Structs:
    """Without an auction: resample a defender's uniform worlds by the contract that was named.

    A world fixes the declarer's twelve cards. Each pair of them that fits the play is weighted by the chance
    that a declarer would discard it and name this contract.
    """
    public = worlds["public"][0]
    declarer = public["declarer"]
    played, voids = public["played"][declarer], public["voids"][declarer]
    twelve = (worlds["hands"][:, declarer] | worlds["discards"] | played)[:, None]
    cards = np.nonzero(twelve >> np.arange(NUM_CARDS) & 1)[1].reshape(len(worlds), -1)
    pairs = (1 << cards)[:, _PAIRS].sum(axis=2)
    hands = twelve & ~pairs & ~played

    odds = np.exp(evaluate_hands(twelve & ~pairs, pairs) / TEMPERATURE)
    chances = odds[:, :, public["contract"]] / odds.sum(axis=(1, 2))[:, None]
    fits = (pairs & played == 0) & (hands & voids == 0)
    # Twelve cards with more fitting pairs were drawn more often to begin with.
    weights = chances * fits / fits.sum(axis=1, keepdims=True)
    rows, columns = np.unravel_index(systematic_resample(weights, number, generator), pairs.shape)

    chosen = worlds[rows]
    chosen["hands"][:, declarer] = hands[rows, columns]
    chosen["discards"] = chosen["skat"] = pairs[rows, columns]
    chosen["first_discard"] = cards[rows, _PAIRS[columns, 0]]
    return chosen


def evaluate_hands(hands: Ints, discards: Ints) -> Ints:
    """The evaluation of each hand with its discards, with a last axis for the contracts."""
    evaluations = np.empty((hands.size, NUM_CONTRACTS), np.int64)
    _write_evaluations(hands.ravel(), discards.ravel(), evaluations)
    return evaluations.reshape(*hands.shape, NUM_CONTRACTS)


@kernel
def _write_evaluations(hands: Ints, discards: Ints, evaluations: Ints) -> None:
    for row in range(len(hands)):
        for contract in range(NUM_CONTRACTS):
            evaluations[row, contract] = evaluate_hand(hands[row], discards[row], contract)


def resample_by_auction(
    worlds: Structs, number: int, stream: Streams, generator: np.random.Generator
) -> Structs:
    """Resample the mover's uniform worlds by the others' calls, and by the game that one of them declared."""
    weights = np.empty(len(worlds))
    _weigh_worlds(worlds, stream, weights)
    return worlds[systematic_resample(weights, number, generator)]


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
    """The chance that these ten cards bid as high as the seat did, and no higher if it has passed."""
    reached, passed_at = public.levels[seat], public.passed_at[seat]
    chance = _chance_of_calling(dealt, reached) if reached else 1.0
    if passed_at != STILL_BIDDING:
        was_listening = passed_at > reached and seat != seat_after(public.first_leader, 2)
        refused = passed_at if was_listening else passed_at + 1
        chance -= _chance_of_calling(dealt, refused) if refused <= TOP_LEVEL else 0.0
    return EPSILON + max(chance, 0.0)


@inner
def _chance_of_calling(dealt: int, level: int) -> float:
    return _chance_of_preferring(hand_worth(dealt, BIDS[level]) - WORTH_A_CALL)


@inner
def _chance_of_game(world: Table) -> float:
    """The chance that the declarer prefers this game to the best other one, or a Hand game to the pickup."""
    public, bid = world.public, highest_bid(world.public)
    kept = world.hands[public.declarer] | public.played[public.declarer]
    stage, discards = (IN_HAND, 0) if public.is_hand else (AFTER_DISCARDS, world.discards)
    gain = expected_gain(kept, discards, public.contract, stage, bid)
    rival = hand_worth(kept, bid) if public.is_hand else best_game(kept, discards, stage, bid)[0]
    return EPSILON + _chance_of_preferring(gain - rival)


@inner
def _chance_of_preferring(advantage: float) -> float:
    return 1 / (1 + math.exp(-advantage / JUDGEMENT_NOISE))


@inner
def _redraw_discards(world: Table, stream: Streams) -> float:
    """Draw new discards from the declarer's twelve cards, and return the world's weight.

    The choice is a softmax over the evaluations in the contract. The weight is the mean chance of the pairs
    that fit the play. It is a mean because twelve cards with more such pairs were drawn more often.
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
