"""A model of the declarer's choice: which openings to search, and what a contract says of the hand."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.heuristic.declaring import evaluate_hand
from skat_env.engine.cards import NUM_CARDS, NUM_CONTRACTS
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import FIRST_CONTRACT_ACTION, HAND_SIZE, SKAT_SIZE
from skat_env.engine.types import Structs
from skat_env.search.openings import openings

SHORTLIST_LENGTH = 5
SHORTLIST_MARGIN = 40
"""How far below the best an opening may be evaluated and still be searched."""
TEMPERATURE = 30
"""A declarer's choice is modelled as a softmax over the openings' evaluations, at this temperature."""

_PAIRS = np.array(list(combinations(range(HAND_SIZE + SKAT_SIZE), SKAT_SIZE)))


def shortlist(hand: int, discards: int) -> Ints:
    """The few openings that look best, best first, each as a row of the actions that are still to come."""
    lines = openings(hand, discards)
    pairs = discards | (1 << lines[:, :-1]).sum(axis=1)
    evaluations = _evaluations(hand & ~pairs, pairs)[
        np.arange(len(lines)), lines[:, -1] - FIRST_CONTRACT_ACTION
    ]
    best = np.argsort(-evaluations, kind="stable")[:SHORTLIST_LENGTH]
    return np.asarray(lines[best[evaluations[best] >= evaluations.max() - SHORTLIST_MARGIN]])


def resample_by_contract(worlds: Structs, number: int, generator: np.random.Generator) -> Structs:
    """Turn a defender's uniform worlds into fewer, each as likely as it is given the contract that was named.

    This is Bayes' rule by importance sampling. A world fixes the declarer's twelve cards; every pair of them
    that fits the play is weighted by the chance that a declarer would discard it and name this contract.
    """
    public = worlds["public"][0]
    declarer = public["declarer"]
    played, voids = public["played"][declarer], public["voids"][declarer]
    twelve = (worlds["hands"][:, declarer] | worlds["discards"] | played)[:, None]
    cards = np.nonzero(twelve >> np.arange(NUM_CARDS) & 1)[1].reshape(len(worlds), -1)
    pairs = (1 << cards)[:, _PAIRS].sum(axis=2)
    hands = twelve & ~pairs & ~played

    odds = np.exp(_evaluations(twelve & ~pairs, pairs) / TEMPERATURE)
    chances = odds[:, :, public["contract"]] / odds.sum(axis=(1, 2))[:, None]
    fits = (pairs & played == 0) & (hands & voids == 0)
    # Twelve cards with more fitting pairs were drawn more often to begin with.
    weights = chances * fits / fits.sum(axis=1, keepdims=True)
    rows, columns = np.unravel_index(draw_by_weight(weights, number, generator), pairs.shape)

    chosen = worlds[rows]
    chosen["hands"][:, declarer] = hands[rows, columns]
    chosen["discards"] = chosen["skat"] = pairs[rows, columns]
    chosen["first_discard"] = cards[rows, _PAIRS[columns, 0]]
    return chosen


def draw_by_weight(weights: NDArray[np.float64], number: int, generator: np.random.Generator) -> Ints:
    """Indices into the flattened weights. Evenly spaced draws repeat fewer than independent ones do."""
    cumulative = np.cumsum(weights)
    draws = (np.arange(number) + generator.random()) / number * cumulative[-1]
    return np.asarray(np.searchsorted(cumulative, draws, side="right"))


def _evaluations(hands: Ints, discards: Ints) -> Ints:
    """The evaluation of each hand with its discards, with a last axis for the contracts."""
    evaluations = np.empty((hands.size, NUM_CONTRACTS), np.int64)
    _write_evaluations(hands.ravel(), discards.ravel(), evaluations)
    return evaluations.reshape(*hands.shape, NUM_CONTRACTS)


@kernel
def _write_evaluations(hands: Ints, discards: Ints, evaluations: Ints) -> None:
    for row in range(len(hands)):
        for contract in range(NUM_CONTRACTS):
            evaluations[row, contract] = evaluate_hand(hands[row], discards[row], contract)
