"""What feature encodings share: small numbers as bytes, and an order of the cards that ignores suit names.

Trumps come first, then the plain suits, the viewer's longest first. Positions that differ only in the names
of their suits then look alike, and share what a network learns.
"""

from typing import Annotated, TypeAlias

import numpy as np

from skat_env.engine.bits import count, members_of, only_if, unsigned, write_8_bytes
from skat_env.engine.cards import (
    ACE,
    CARD_POINTS,
    CLUBS,
    DIAMONDS,
    HEARTS,
    JACK,
    JACKS,
    NUM_CARDS,
    NUM_CONTRACTS,
    NUM_GROUPS,
    NUM_RANKS,
    NUM_SUITS,
    SEVENS,
    SPADES,
    TRUMP_GROUP,
    beats,
    card_points,
    group_cards,
    ranked_groups,
)
from skat_env.engine.jit import inlined, inner
from skat_env.engine.many import Ints
from skat_env.engine.state import Public, View
from skat_env.engine.tricks import cards_in_trick, next_seat, seat_after, trick_card
from skat_env.engine.types import Structs

ONE = 60
"""A feature is a byte that stands for `byte / ONE`. With 60, card points need no scaling."""

MOST_NEEDED = 3 * ONE // 2
"""Where the features for the points that a side still needs saturate."""

MOST_TRUMPS, SUIT_LENGTH = 11, 7
NUM_CARD_FLAGS = MOST_TRUMPS + NUM_SUITS * SUIT_LENGTH

Feature: TypeAlias = Annotated[int, "u1"]
PerOther: TypeAlias = Annotated[list[int], "u1", 2]
OneOfThree: TypeAlias = Annotated[list[int], "u1", 3]
PerPlace: TypeAlias = Annotated[list[int], "u1", MOST_TRUMPS]
PerGroup: TypeAlias = Annotated[list[int], "u1", NUM_GROUPS]
PerCard: TypeAlias = Annotated[list[int], "u1", NUM_CARD_FLAGS]

# [contract, card]: the card's place in its group. The jacks are 0 to 3, and an ace is always 4.
_PLACE = np.zeros((NUM_CONTRACTS, NUM_CARDS), np.int64)
for _contract in range(NUM_CONTRACTS):
    for _group, _cards in enumerate(ranked_groups(_contract)):
        _PLACE[_contract, _cards] = np.arange(len(_cards)) + (0 if _group == TRUMP_GROUP else NUM_SUITS)

# For each set of one suit's cards below the jack: the set of their places.
_SUIT_PLACES = np.array(
    [sum(1 << NUM_SUITS + ACE - rank for rank in members_of(ranks)) for ranks in range(1 << JACK)], np.int16
)
# For each set of places: the points of their cards. Clubs are trumps here, so each place has a card.
_TRUMP_POINTS = CARD_POINTS[ranked_groups(CLUBS)[TRUMP_GROUP]]
_PLACE_POINTS = ((np.arange(1 << MOST_TRUMPS)[:, None] >> np.arange(MOST_TRUMPS) & 1) @ _TRUMP_POINTS).astype(
    np.int8
)
# For each set of eight flags: their features, as one word.
_EIGHT_FEATURES = (
    (ONE * (np.arange(256)[:, None] >> np.arange(8) & 1)).astype(np.uint8).view(np.int64).ravel()
)


@inner
def as_byte(value: float) -> int:
    return min(255, max(0, rounded(value)))


@inner
def rounded(value: float) -> int:
    """`as_byte` for a value that is sure to fit, such as a chance."""
    return int(value * ONE + 0.5)


@inner
def scaled(number: int, unit: int) -> int:
    """`as_byte(number / unit)` without dividing, for a unit that divides `ONE`."""
    return min(255, max(0, number * (ONE // unit)))


@inlined
def write_flags(features: list[int], start: int, length: int, flags: int) -> None:
    """Write at least eight flags as features, eight at a time. The last store overlaps the one before it."""
    for first in range(0, length - 8, 8):
        write_8_bytes(features, start + first, _EIGHT_FEATURES[unsigned(flags >> first)])
    write_8_bytes(features, start + length - 8, _EIGHT_FEATURES[unsigned(flags >> length - 8)])


@inner
def canonical_flags(cards: int, slots: int) -> int:
    """Some cards as the flags of a `PerCard` field, given the `suit_slots`."""
    flags = _jack_places(cards)
    for suit in range(NUM_SUITS):
        places = _SUIT_PLACES[cards >> NUM_RANKS * suit & (1 << JACK) - 1]
        flags |= places << slot_offset(group_slot(slots, suit))
    return flags


@inner
def places_of(cards: int) -> int:
    """One group's cards as the flags of a `PerPlace` field. The lowest flag is the strongest card."""
    ranks = (cards & ~JACKS) * SEVENS >> 24  # The product moves their one suit to the top byte.
    return _jack_places(cards) | int(_SUIT_PLACES[unsigned(ranks)])


@inner
def place_of(card: int, contract: int) -> int:
    """`places_of` one card."""
    return 1 << int(_PLACE[unsigned(contract), unsigned(card)])


@inner
def points_at(places: int) -> int:
    return unsigned(_PLACE_POINTS[places & (1 << MOST_TRUMPS) - 1])


@inner
def _jack_places(cards: int) -> int:
    return (cards >> JACK & SEVENS) * 0x01020408 >> 24 & 0xF  # The product gathers the four bits.


@inner
def slot_flags(slot: int) -> int:
    """All the flags of one slot's cards in a `PerCard` field."""
    return (1 << MOST_TRUMPS) - (1 << NUM_SUITS if slot else 1) << slot_offset(slot)


@inner
def slot_offset(slot: int) -> int:
    """Where a slot's cards begin in a `PerCard` field."""
    return SUIT_LENGTH * slot


@inner
def suit_slots(contract: int, first_key: int, second_key: int) -> int:
    """Each suit's slot, in a byte of its own. The trump suit has the trumps' slot."""
    keys = (
        _sort_key(CLUBS, contract, first_key, second_key),
        _sort_key(SPADES, contract, first_key, second_key),
        _sort_key(HEARTS, contract, first_key, second_key),
        _sort_key(DIAMONDS, contract, first_key, second_key),
    )
    slots = 0
    for suit, own in enumerate(keys):
        slot = 1 + (keys[0] > own) + (keys[1] > own) + (keys[2] > own) + (keys[3] > own)
        slots |= only_if(suit != contract, slot) << 8 * suit
    return slots


@inner
def group_slot(slots: int, group: int) -> int:
    """A group's slot. The trump suit's empty group shares the trumps' slot, so write them last."""
    return unsigned(slots >> 8 * group)


@inner
def slot_of(group: int, contract: int, first_key: int, second_key: int) -> int:
    """A group's position in the canonical order, by its share of two sets of cards."""
    if group != TRUMP_GROUP and group == contract:  # The trump suit's own group is empty, and goes last.
        return NUM_SUITS
    return group_slot(suit_slots(contract, first_key, second_key), group)


@inner
def _sort_key(suit: int, contract: int, first_key: int, second_key: int) -> int:
    cards = group_cards(suit, contract)
    first, second = (first_key & cards) >> NUM_RANKS * suit, (second_key & cards) >> NUM_RANKS * suit
    return only_if(cards != 0, count(first) << 24 | first << 16 | second << 8 | suit + 1)


@inner
def open_trick(public: Public) -> tuple[int, int, int]:
    """The winning card, its seat and the points of a trick that has one or two cards."""
    led = trick_card(public, 0)
    if cards_in_trick(public) == 1:
        return led, public.leader, card_points(led)
    second = trick_card(public, 1)
    points = card_points(led) + card_points(second)
    if beats(second, led, public.contract):
        return second, next_seat(public.leader), points
    return led, public.leader, points


@inner
def other_seat(view: View, other: int) -> int:
    """The first (0) or the second (1) of the other seats."""
    sits_after_declarer = view.seat == next_seat(view.public.declarer)
    return unsigned(seat_after(view.seat, 2 - other if sits_after_declarer else 1 + other))


@inner
def row_starts(ends: Ints, row: int) -> tuple[int, int]:
    """A view's first frame and first option. `ends` [2, views] holds the running totals of both."""
    return (ends[0, row - 1], ends[1, row - 1]) if row else (0, 0)


@inner
def row_fits(ends: Ints, row: int, frames: Structs, options: Structs) -> bool:
    return bool(ends[0, row] <= len(frames) and ends[1, row] <= len(options))
