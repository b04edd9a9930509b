"""What the features say about a hand: what a known one is good for, and what a hidden one may hold."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.canonical import MOST_TRUMPS, ONE, Feature, as_byte
from skat_env.engine.bits import count, lowest, only_if, unsigned, without_lowest
from skat_env.engine.cards import (
    GRAND,
    NULL,
    NUM_SUITS,
    beaten_by,
    group_cards,
    lower_in_group,
    points_of,
    same_group,
    trumps,
)
from skat_env.engine.game_value import BASE_VALUES, count_matadors, null_value
from skat_env.engine.jit import inlined, inner
from skat_env.engine.state import HAND_SIZE, NUM_SEATS, OUVERT, PLAIN, SKAT_SIZE, Public, View
from skat_env.engine.tricks import cards_in_trick, steps_between
from skat_env.engine.view import unseen_cards


class Worth:
    """What a contract is worth with some cards, against a bid."""

    value: Feature
    is_without: Feature  # Then the skat may lower the value.
    covers_bid: Annotated[list[int], "u1", 3]  # As it is, and with one or two more multipliers.
    always_covers_bid: Feature


class NullRisk:
    """How near a hand is to one that cannot be made to take a trick."""

    total: Feature
    worst: Feature
    is_safe: Feature
    unsafe_suits: Feature
    blank_suits: Feature


@inner
def longest_suit(hand: int) -> int:
    """The likely trump suit: of two equally long ones, that with fewer points."""
    best = best_key = 0
    for suit in range(NUM_SUITS):
        cards = hand & group_cards(suit, GRAND)
        key = 100 * count(cards) - points_of(cards)
        if key > best_key:
            best, best_key = suit, key
    return best


@inner
def write_worth(public: Public, cards: int, contract: int, bid: int, worth: Worth) -> None:
    if contract == NULL:
        value = least = null_value(public.is_hand, public.announcement)
        higher = (value, null_value(True, PLAIN), null_value(public.is_hand, OUVERT))
    else:
        base, matadors = BASE_VALUES[contract], count_matadors(cards, contract)
        value = base * (abs(matadors) + 1 + public.is_hand + 2 * public.announcement)
        least = value if matadors > 0 else base * (2 + public.is_hand)
        higher = (value, value + base, value + 2 * base)
        worth.is_without = ONE * (matadors < 0)
    worth.value = as_byte(value / 60)
    worth.always_covers_bid = ONE * (least >= bid)
    for step in range(len(higher)):
        worth.covers_bid[step] = ONE * (higher[step] >= bid)


@inner
def suit_risk(own: int, others: int) -> int:
    """For one suit in Null: by how many the others' low cards outnumber those that `own` can duck with."""
    risk, cards = 0, own
    while cards:
        below = lower_in_group(lowest(cards), NULL)
        risk = max(risk, count(others & below) - count(own & below))
        cards = without_lowest(cards)
    return risk


@inner
def null_risk(hand: int, others: int) -> int:
    total = 0
    for suit in range(NUM_SUITS):
        total += suit_risk(hand & group_cards(suit, NULL), others)
    return total


@inner
def write_null_risk(hand: int, others: int, risk: NullRisk) -> None:
    total = worst = unsafe = blank = 0
    for suit in range(NUM_SUITS):
        own = hand & group_cards(suit, NULL)
        found = suit_risk(own, others)
        total, worst, unsafe, blank = (
            total + found,
            max(worst, found),
            unsafe + (found > 0),
            blank + (own == 0),
        )
    risk.total, risk.worst, risk.is_safe = as_byte(total / 5), as_byte(worst / 3), ONE * (total == 0)
    risk.unsafe_suits, risk.blank_suits = as_byte(unsafe / 2), as_byte(blank / 2)


class HiddenHand(NamedTuple):
    """What a viewer knows of another seat's hand, and of where else an unseen card may lie."""

    unseen: int
    size: int
    voids: int
    third_size: int  # Of the seat that is neither this one nor the viewer.
    third_voids: int
    maybe_discarded: int  # A defender takes it that the declarer has kept all trumps.
    is_still_to_play: bool


def _chances_to_hold() -> NDArray[np.float64]:
    room, elsewhere, cards = np.indices((HAND_SIZE + 1, HAND_SIZE + SKAT_SIZE + 1, MOST_TRUMPS + 1))
    miss = np.ones(room.shape)
    np.divide(elsewhere, room + elsewhere, out=miss, where=room * cards > 0)
    return np.asarray(1 - miss.cumprod(axis=2))


# [room in the hand, room elsewhere, cards]: the chance that any of so many cards is in the hand.
_CHANCE_TO_HOLD = _chances_to_hold()


@inner
def hidden_hand(view: View, seat: int) -> HiddenHand:
    public, seat, third = view.public, unsigned(seat), unsigned(NUM_SEATS - view.seat - seat)
    return HiddenHand(
        unseen_cards(view),
        HAND_SIZE - count(public.played[seat]),
        public.voids[seat],
        HAND_SIZE - count(public.played[third]),
        public.voids[third],
        only_if(view.seat != public.declarer, ~trumps(public.contract)),
        steps_between(public.leader, seat) >= cards_in_trick(public),
    )


@inlined
def chance_to_hold(hand: HiddenHand, cards: int) -> float:
    """The chance that the hand has any of some cards of one group."""
    room = only_if(hand.voids & cards == 0, hand.size)
    elsewhere = only_if(hand.third_voids & cards == 0, hand.third_size)
    elsewhere += only_if(hand.maybe_discarded & cards != 0, SKAT_SIZE)
    return float(_CHANCE_TO_HOLD[unsigned(room), unsigned(elsewhere), count(cards & hand.unseen)])


@inlined
def chance_to_overtake(hand: HiddenHand, led: int, winning_card: int, contract: int) -> float:
    """The chance that the hand is still to play and can beat the winning card."""
    if not hand.is_still_to_play:
        return 0.0
    led_group, winners = same_group(led, contract), beaten_by(winning_card, contract)
    by_following = chance_to_hold(hand, winners & led_group)
    by_ruffing = chance_to_hold(hand, winners & ~led_group & trumps(contract))
    return by_following + (1 - chance_to_hold(hand, led_group)) * by_ruffing
