"""The discards and the contract, picked together: keep the ten cards that evaluate best in some contract.

The evaluation tables were fitted to this bot's own results, and count hundredths of the log odds of winning.
"""

from typing import NamedTuple

import numpy as np

from skat_env.engine.bits import count, highest, lowest, without_lowest
from skat_env.engine.cards import (
    ACE,
    GRAND,
    JACK,
    JACKS,
    KING,
    NUM_CARDS,
    NUM_CONTRACTS,
    NUM_RANKS,
    NUM_SUITS,
    TEN,
    group_cards,
    points_of,
    trumps,
)
from skat_env.engine.jit import inner
from skat_env.engine.state import HAND_SIZE, SKAT_SIZE


class EvaluationTable(NamedTuple):
    """What each part of a hand adds to its evaluation."""

    trump_count: tuple[int, ...]
    jacks: tuple[int, ...]
    trump_ace: int
    trump_ten: int
    discarded_point: int
    plain_suit: dict[str, tuple[int, ...]]
    """By the suit's honours, then by how many lower cards go with them. The last entry stands for more."""


IN_A_SUIT_CONTRACT = EvaluationTable(
    trump_count=(0, 10, 35, 80, 155, 265, 385, 525, 660, 810, 940),
    jacks=(105, 75, 60, 50),
    trump_ace=90,
    trump_ten=70,
    discarded_point=4,
    plain_suit={
        "": (0, -70, -100, -80, -75),
        "K": (-95, -80, -40, -25, -70),
        "T": (-95, -5, 25, 35, 0),
        "TK": (-5, 40, 50, -5),
        "A": (80, 65, 90, 125, 95),
        "AK": (65, 105, 135, 80),
        "AT": (140, 155, 165, 125),
        "ATK": (160, 160, 105),
    },
)
IN_GRAND = EvaluationTable(
    trump_count=(-40, -25, 45, 100, 95),
    jacks=(135, 85, 75, 70),
    trump_ace=0,
    trump_ten=0,
    discarded_point=5,
    plain_suit={
        "": (0, -10, -15, -10, -5),
        "K": (-10, 0, 15, 30, 35),
        "T": (10, 60, 75, 85, 105),
        "TK": (60, 80, 105, 120),
        "A": (110, 110, 130, 175, 240),
        "AK": (105, 145, 190, 245),
        "AT": (175, 200, 225, 245),
        "ATK": (210, 225, 235),
    },
)

# The same numbers as arrays by contract, which kernels can read.
_TRUMP_COUNT = np.zeros((NUM_CONTRACTS, HAND_SIZE + 1), np.int64)
_TRUMP_CARD = np.zeros((NUM_CONTRACTS, NUM_CARDS), np.int64)
_PLAIN_SUIT = np.zeros((NUM_CONTRACTS, 1 << JACK), np.int64)
_DISCARDED_POINT = np.zeros(NUM_CONTRACTS, np.int64)
_LOWEST = -1_000_000


def _fill_tables(contract: int, table: EvaluationTable) -> None:
    _TRUMP_COUNT[contract, : len(table.trump_count)] = table.trump_count
    _TRUMP_CARD[contract, JACK::NUM_RANKS] = table.jacks
    _TRUMP_CARD[contract, ACE::NUM_RANKS] = table.trump_ace
    _TRUMP_CARD[contract, TEN::NUM_RANKS] = table.trump_ten
    _DISCARDED_POINT[contract] = table.discarded_point
    for ranks in range(1 << JACK):
        honours = "".join(name for name, rank in (("A", ACE), ("T", TEN), ("K", KING)) if ranks >> rank & 1)
        by_length = table.plain_suit[honours]
        _PLAIN_SUIT[contract, ranks] = by_length[min(ranks.bit_count() - len(honours), len(by_length) - 1)]


for _contract in range(NUM_CONTRACTS):
    _fill_tables(_contract, IN_GRAND if _contract == GRAND else IN_A_SUIT_CONTRACT)


@inner
def choose_discard(hand: int, discards: int) -> int:
    """A card of the best pair to put away; or the best partner for the card that is already away."""
    best_value, best = _LOWEST, 0
    for contract in range(NUM_CONTRACTS):
        value, pair = best_discards(hand, discards, contract)
        if value > best_value:
            best_value, best = value, pair
    return highest(best & hand)


@inner
def best_discards(hand: int, discards: int, contract: int) -> tuple[int, int]:
    """The best evaluation in a suit or Grand, and the pair to put away. One card may be away already."""
    spare = hand & ~trumps(contract)
    if count(spare | discards) < SKAT_SIZE:
        spare = hand & ~JACKS
    best_value, best = _LOWEST, 0
    firsts = discards or spare
    while firsts:
        first, firsts = 1 << lowest(firsts), without_lowest(firsts)
        seconds = spare if discards else firsts
        while seconds:
            pair, seconds = first | 1 << lowest(seconds), without_lowest(seconds)
            value = evaluate_hand(hand & ~pair, pair, contract)
            if value > best_value:
                best_value, best = value, pair
    return best_value, best


@inner
def choose_contract(hand: int, discards: int) -> int:
    best_value, best = _LOWEST, GRAND
    for contract in range(NUM_CONTRACTS):
        value = evaluate_hand(hand, discards, contract)
        if value > best_value:
            best_value, best = value, contract
    return best


@inner
def evaluate_hand(hand: int, discards: int, contract: int) -> int:
    held = hand & trumps(contract)
    value = _TRUMP_COUNT[contract, count(held)] + _DISCARDED_POINT[contract] * points_of(discards)
    while held:
        value += _TRUMP_CARD[contract, lowest(held)]
        held = without_lowest(held)
    for suit in range(NUM_SUITS):
        value += _PLAIN_SUIT[contract, (hand & group_cards(suit, contract)) >> NUM_RANKS * suit]
    return int(value)
