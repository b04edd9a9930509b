"""What a hand is good for, in the terms of the auction. The actor's and the critic's features share these."""

from typing import Annotated

from skat_env.encoding.canonical import ONE, Feature, as_byte
from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.cards import GRAND, NULL, NUM_SUITS, group_cards, lower_in_group, points_of
from skat_env.engine.game_value import BASE_VALUES, count_matadors, null_value
from skat_env.engine.jit import inner
from skat_env.engine.state import OUVERT, PLAIN, Public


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
    """For one suit in Null: how many low cards the others have beyond those that `own` can stay under."""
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
