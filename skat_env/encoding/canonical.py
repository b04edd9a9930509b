"""What feature encodings share: small numbers as bytes, and an order of the cards that ignores suit names.

Trumps come first, then the plain suits, the viewer's longest first. Positions that differ only in the names
of their suits then look alike, and share what a network learns.
"""

from typing import Annotated, TypeAlias

import numpy as np

from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.cards import (
    NUM_CARDS,
    NUM_CONTRACTS,
    NUM_GROUPS,
    NUM_RANKS,
    NUM_SUITS,
    TRUMP_GROUP,
    beats,
    card_points,
    group_cards,
    ranked_groups,
)
from skat_env.engine.jit import inner
from skat_env.engine.many import Ints
from skat_env.engine.state import Public
from skat_env.engine.tricks import cards_in_trick, next_seat, trick_card
from skat_env.engine.types import Structs

ONE = 60
"""A feature is a byte that stands for `byte / ONE`. With 60, card points need no scaling."""

MOST_TRUMPS, SUIT_LENGTH = 11, 7

Feature: TypeAlias = Annotated[int, "u1"]
PerPlace: TypeAlias = Annotated[list[int], "u1", MOST_TRUMPS]
PerGroup: TypeAlias = Annotated[list[int], "u1", NUM_GROUPS]
PerCard: TypeAlias = Annotated[list[int], "u1", MOST_TRUMPS + NUM_SUITS * SUIT_LENGTH]

# [contract, card]: the card's place in its group. The jacks are 0 to 3, and an ace is always 4.
_PLACE = np.zeros((NUM_CONTRACTS, NUM_CARDS), np.int64)
for _contract in range(NUM_CONTRACTS):
    for _group, _cards in enumerate(ranked_groups(_contract)):
        _PLACE[_contract, _cards] = np.arange(len(_cards)) + (0 if _group == TRUMP_GROUP else NUM_SUITS)


@inner
def as_byte(value: float) -> int:
    return min(255, max(0, int(value * ONE + 0.5)))


@inner
def mark_places(flags: list[int], offset: int, cards: int, contract: int) -> None:
    """Set the flag at `offset + place` for each of one group's cards."""
    while cards:
        flags[offset + _PLACE[contract, lowest(cards)]] = ONE
        cards = without_lowest(cards)


@inner
def slot_offset(slot: int) -> int:
    """The offset for `mark_places` of a slot's cards in a `PerCard` field."""
    return SUIT_LENGTH * slot


@inner
def slot_of(group: int, contract: int, first_key: int, second_key: int) -> int:
    """A group's position in the canonical order, by its share of two sets of cards."""
    if group == TRUMP_GROUP:
        return 0
    own = _sort_key(group, contract, first_key, second_key)
    slot = 1
    for suit in range(NUM_SUITS):
        slot += _sort_key(suit, contract, first_key, second_key) > own
    return slot


@inner
def _sort_key(suit: int, contract: int, first_key: int, second_key: int) -> int:
    cards = group_cards(suit, contract)
    if cards == 0:  # The trump suit's own group is empty, and goes last.
        return -1
    first, second = (first_key & cards) >> NUM_RANKS * suit, (second_key & cards) >> NUM_RANKS * suit
    return count(first) << 24 | first << 16 | second << 8 | suit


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
def row_starts(ends: Ints, row: int) -> tuple[int, int]:
    """A view's first frame and first option. `ends` [2, views] holds the running totals of both."""
    return (ends[0, row - 1], ends[1, row - 1]) if row else (0, 0)


@inner
def row_fits(ends: Ints, row: int, frames: Structs, options: Structs) -> bool:
    return bool(ends[0, row] <= len(frames) and ends[1, row] <= len(options))
