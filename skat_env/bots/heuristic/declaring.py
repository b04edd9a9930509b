"""The discards and the contract, picked together: keep the ten cards that are worth most in some contract."""

from typing import NamedTuple

import numpy as np

from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.cards import (
    ACE,
    ACES,
    GRAND,
    JACK,
    JACKS,
    KING,
    NUM_CONTRACTS,
    NUM_RANKS,
    NUM_SUITS,
    TEN,
    TENS,
    group_cards,
    points_of,
    trumps,
)
from skat_env.engine.jit import inner


class Worth(NamedTuple):
    """What each part of a hand adds to its worth. Only the differences matter."""

    trumps: tuple[int, ...]
    """By the number of trumps, jacks included."""
    jacks: tuple[int, int, int, int]
    trump_ace: int
    trump_ten: int
    ace: int
    ten_behind_ace: int
    ten_with_king: int
    guarded_ten: int
    king_behind_ace: int
    long_card: int
    """Each card past the third in a suit that has the ace."""
    weak_long_card: int
    """The same, without the ace."""
    void: int
    discarded_point: int


IN_SUIT_CONTRACT = Worth(
    trumps=(0, 100, 200, 300, 420, 560, 700, 830, 950, 1060, 1160),
    jacks=(90, 70, 55, 45),
    trump_ace=55,
    trump_ten=40,
    ace=140,
    ten_behind_ace=100,
    ten_with_king=70,
    guarded_ten=40,
    king_behind_ace=25,
    long_card=20,
    weak_long_card=20,
    void=50,
    discarded_point=7,
)
IN_GRAND = Worth(
    trumps=(0, 130, 280, 440, 580),
    jacks=(70, 45, 30, 25),
    trump_ace=0,
    trump_ten=0,
    ace=190,
    ten_behind_ace=130,
    ten_with_king=90,
    guarded_ten=60,
    king_behind_ace=40,
    long_card=70,
    weak_long_card=30,
    void=20,
    discarded_point=7,
)


def _plain_suit_worth(ranks: set[int], worth: Worth) -> int:
    if not ranks:
        return worth.void
    long_cards = max(0, len(ranks) - 3)
    if ACE in ranks:
        honours = (TEN in ranks) * worth.ten_behind_ace + (KING in ranks) * worth.king_behind_ace
        return worth.ace + honours + long_cards * worth.long_card
    ten = worth.ten_with_king if KING in ranks else worth.guarded_ten
    return (TEN in ranks and len(ranks) > 1) * ten + long_cards * worth.weak_long_card


def _worth_tables(worth: Worth) -> np.void:
    holdings = ({rank for rank in range(JACK) if bits >> rank & 1} for bits in range(1 << JACK))
    return [_plain_suit_worth(ranks, worth) for ranks in holdings]


_WORTHS = [IN_GRAND if contract == GRAND else IN_SUIT_CONTRACT for contract in range(NUM_CONTRACTS)]
_PLAIN_SUIT = np.array([_worth_tables(worth) for worth in _WORTHS])
_TRUMPS = np.array([np.resize(worth.trumps, 11) for worth in _WORTHS])
_CARDS = np.array([[*w.jacks, w.trump_ace, w.trump_ten, w.discarded_point] for w in _WORTHS])


@inner
def hand_worth(hand: int, discards: int, contract: int) -> int:
    held = hand & trumps(contract)
    worth = _TRUMPS[contract, count(held)] + _CARDS[contract, 6] * points_of(discards)
    worth += _CARDS[contract, 4] * count(held & ACES) + _CARDS[contract, 5] * count(held & TENS)
    for suit in range(NUM_SUITS):
        worth += _CARDS[contract, suit] * (held >> NUM_RANKS * suit + JACK & 1)
        if suit != contract:
            worth += _PLAIN_SUIT[contract, (hand & group_cards(suit, contract)) >> NUM_RANKS * suit]
    return int(worth)


@inner
def _best_contract(hand: int, discards: int) -> tuple[int, int]:
    best_worth, best = -(1 << 30), 0
    for contract in range(NUM_CONTRACTS):
        worth = hand_worth(hand, discards, contract)
        if worth > best_worth:
            best_worth, best = worth, contract
    return best_worth, best


@inner
def choose_contract(hand: int, discards: int) -> int:
    return _best_contract(hand, discards)[1]


@inner
def choose_discard(hand: int, discards: int) -> int:
    """A card of the best pair to put away. Jacks always stay."""
    cards = hand | discards
    best_worth, best = -(1 << 30), 0
    firsts = discards if discards else hand & ~JACKS
    while firsts:
        first = 1 << lowest(firsts)
        firsts = without_lowest(firsts)
        seconds = hand & ~JACKS if discards else firsts
        while seconds:
            pair = first | 1 << lowest(seconds)
            seconds = without_lowest(seconds)
            worth = _best_contract(cards & ~pair, pair)[0]
            if worth > best_worth:
                best_worth, best = worth, pair
    return lowest(best & hand)
