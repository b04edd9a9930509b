"""Exploring starts: deals that begin after the auction."""

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.hand_features import longest_suit, null_risk
from skat_env.engine.bits import contains, count
from skat_env.engine.cards import ACES, DECK, JACKS, NUM_CARDS, trumps
from skat_env.engine.chance import Streams, deal_cards
from skat_env.engine.game_value import auction_level
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.rules import apply_action
from skat_env.engine.state import (
    BID,
    BIDDING,
    FIRST_ANNOUNCEMENT_ACTION,
    NO_CARD,
    NULL_ACTION,
    NUM_SEATS,
    PASS,
    PICKUP,
    PLAIN,
    SKAT_SIZE,
    Table,
)
from skat_env.engine.types import Structs
from skat_env.game import Tables

# The best hand declares; a hand that suits Null declares; or such a hand is made to play Null.
_BEST_HAND, _NULL_HAND, _NULL_GAME = range(3)
_CHANCES = (0.7, 0.15, 0.15)
_MOST_NULL_RISK = 3


def start_after_auction(tables: Tables, rows: Ints, generator: np.random.Generator) -> None:
    """At these newly dealt tables, let a seat whose cards roughly suit a game win the auction at 18."""
    _start(tables.structs, tables.streams, rows, generator.choice(len(_CHANCES), len(rows), p=_CHANCES))


@kernel
def _start(tables: Structs, streams: Streams, rows: Ints, kinds: NDArray[np.int64]) -> None:
    for index, row in enumerate(rows):
        table = tables[row]
        declarer = (
            _strongest_seat(table) if kinds[index] == _BEST_HAND else _deal_for_null(table, streams, row)
        )
        while table.public.phase == BIDDING:
            must_bid = table.public.to_move == declarer and auction_level(table.public) == 0
            _act(table, BID if must_bid else PASS)
        if kinds[index] == _NULL_GAME:
            _act(table, PICKUP)
            for _ in range(SKAT_SIZE):
                _act(table, _riskiest_card(table.hands[declarer], table.discards))
            _act(table, NULL_ACTION)
            _act(table, FIRST_ANNOUNCEMENT_ACTION + PLAIN)


@inner
def _act(table: Table, action: int) -> None:
    """This keeps one copy of `apply_action`, which is inlined wherever it is called."""
    apply_action(table, action)


@inner
def _strongest_seat(table: Table) -> int:
    """The one with most trumps in its longest suit and aces, the jacks counting extra."""
    best = best_strength = 0
    for seat in range(NUM_SEATS):
        hand = table.hands[seat]
        strength = 2 * count(hand & (trumps(longest_suit(hand)) | ACES)) + count(hand & JACKS)
        if strength > best_strength:
            best, best_strength = seat, strength
    return best


@inner
def _deal_for_null(table: Table, streams: Streams, row: int) -> int:
    """Deal until a seat has a hand for Null, and return that seat."""
    while True:
        for seat in range(NUM_SEATS):
            if null_risk(table.hands[seat], DECK & ~table.hands[seat]) <= _MOST_NULL_RISK:
                return seat
        deal_cards(table, streams, row)


@inner
def _riskiest_card(hand: int, discards: int) -> int:
    best, least_risk, others = NO_CARD, DECK, DECK & ~hand & ~discards
    for card in range(NUM_CARDS):
        risk = null_risk(hand & ~(1 << card), others)
        if contains(hand, card) and risk <= least_risk:
            best, least_risk = card, risk
    return best
