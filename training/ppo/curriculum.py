"""What keeps a learner of tournament Skat practising: a reward for the margin, exploring starts, rare hands.

A beginner loses most games, so plain self-play would learn to pass, and then never play.
"""

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.hand_features import longest_suit, null_risk
from skat_env.engine.bits import contains, count
from skat_env.engine.cards import (
    ACES,
    DECK,
    GROUP_CARDS,
    JACKS,
    NULL,
    NUM_CARDS,
    NUM_SUITS,
    TOTAL_POINTS,
    TRUMP_GROUP,
    trumps,
)
from skat_env.engine.chance import Streams, deal_cards, random_below
from skat_env.engine.game_value import auction_level
from skat_env.engine.jit import inner
from skat_env.engine.rules import apply_action
from skat_env.engine.scoring import declarer_points, defender_points
from skat_env.engine.state import (
    BID,
    BIDDING,
    FIRST_ANNOUNCEMENT_ACTION,
    HAND_SIZE,
    NO_CARD,
    NOBODY,
    NULL_ACTION,
    NUM_SEATS,
    NUM_TRICKS,
    PASS,
    PICKUP,
    PLAIN,
    SKAT_SIZE,
    Table,
)
from skat_env.engine.types import Structs

# Of 100 exploring starts, so many give the game to a hand that suits Null, and so many make it play Null.
_NULL_HANDS, _NULL_GAMES = 30, 15
_MOST_NULL_RISK = 3

# What a rare hand leans to: low cards, high cards or a suit's trumps. The ranks run from seven to jack.
_LOW = np.tile([2, 1.6, 1.1, -0.5, -1, 0.4, -1.5, 0], NUM_SUITS)
_HIGH = np.tile([0, 0, 0, 0.1, 0.3, 0.7, 1.2, 1.4], NUM_SUITS)
_TRUMPS = [trumps_of >> np.arange(NUM_CARDS) & 1 for trumps_of in GROUP_CARDS[:NUM_SUITS, TRUMP_GROUP]]
_LEANINGS = np.array([_LOW] * 4 + [_HIGH] * 4 + _TRUMPS)
_STRONGEST_LEANING = 4


def deal_rare_hands(tables: Structs, seat: int, generator: np.random.Generator) -> None:
    """Redeal tables before their auction, so that one seat has a hand such as self-play seldom deals.

    The other cards lie at random, so that this seat's chances are what they would be in a real deal.
    """
    leanings = generator.choice(_LEANINGS, len(tables)) * generator.uniform(
        0, _STRONGEST_LEANING, (len(tables), 1)
    )
    cards = np.argsort(-leanings - generator.gumbel(size=leanings.shape), axis=1)
    cards[:, HAND_SIZE:] = generator.permuted(cards[:, HAND_SIZE:], axis=1)
    sets = np.add.reduceat(1 << cards, range(0, NUM_CARDS, HAND_SIZE), axis=1)
    tables["hands"], tables["skat"] = np.roll(sets[:, :NUM_SEATS], seat, axis=1), sets[:, NUM_SEATS]


@inner
def add_margins(table: Table, weight: float, rewards: NDArray[np.float32]) -> None:
    """From -1 to 1 for the declarer, by card points or by the tricks that a Null survived."""
    public = table.public
    if public.declarer == NOBODY:
        return
    margin = (declarer_points(public, table.discards) - defender_points(public)) / TOTAL_POINTS
    if public.contract == NULL:
        margin = 2 * (public.num_plays // NUM_SEATS - public.declarer_tricks) / NUM_TRICKS - 1
    for seat in range(NUM_SEATS):
        rewards[seat] += weight * (margin if seat == public.declarer else -margin / 2)


@inner
def start_after_auction(table: Table, streams: Streams, row: int) -> None:
    """At a newly dealt table, let a seat whose cards roughly suit a game win the auction at 18."""
    kind = random_below(streams, row, 100)
    declarer = _deal_for_null(table, streams, row) if kind < _NULL_HANDS else _strongest_seat(table)
    while table.public.phase == BIDDING:
        must_bid = table.public.to_move == declarer and auction_level(table.public) == 0
        _act(table, BID if must_bid else PASS)
    if kind < _NULL_GAMES:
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
