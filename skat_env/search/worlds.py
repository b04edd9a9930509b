"""Worlds: full tables that a seat cannot tell apart from the real one.

The unseen cards lie in the two other hands and, unless the viewer has seen it, in a pair that is out of
play. The pair is drawn first, weighted by the ways in which the hands can hold the rest.
"""

from math import comb

import numpy as np

from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.chance import Streams, random_below, random_member
from skat_env.engine.jit import inner, kernel
from skat_env.engine.state import (
    DISCARDING,
    HAND_SIZE,
    NO_CARD,
    NOBODY,
    PICKING_UP,
    SKAT_SIZE,
    TABLE,
    Table,
    View,
)
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.engine.view import unseen_cards
from skat_env.errors import SkatError

NO_WORLD = "no deal gives this view; take it from game.view(seat) or view_from_history"
_WAYS_TO_CHOOSE = np.array([[comb(n, k) for k in range(HAND_SIZE + 1)] for n in range(2 * HAND_SIZE + 1)])


def sample_worlds(view: Structs, stream: Streams, number: int) -> Structs:
    """Tables that fit this view, drawn uniformly.

    The dealt skat makes no difference to the play, so it is not sampled: unseen discards stand in for it.
    """
    worlds = np.zeros(number, TABLE)
    if not _fill_worlds(view, stream, worlds):
        raise SkatError(NO_WORLD)
    return worlds


def all_worlds(view: Structs) -> Structs:
    """Each world once. Early in a round there are millions."""
    if not len(worlds := np.zeros(_count_worlds(view), TABLE)):
        raise SkatError(NO_WORLD)
    _list_worlds(view, worlds)
    return worlds


@kernel
def _count_worlds(views: Structs) -> int:
    return number_of_worlds(views[0])


@inner
def number_of_worlds(view: View) -> int:
    if cards_out_of_play(view) == SKAT_SIZE:
        return _pair_at(view, -1)[1]
    return _splits(view, unseen_cards(view)) if cards_out_of_play(view) == 0 else 0


@inner
def cards_out_of_play(view: View) -> int:
    """How many of the unseen cards no seat holds."""
    return count(unseen_cards(view)) - cards_held(view, 1) - cards_held(view, 2)


@kernel
def _list_worlds(views: Structs, worlds: Structs) -> None:
    view, index = views[0], 0
    while index < len(worlds):
        pair = _pair_at(view, index)[0] if cards_out_of_play(view) else view.discards
        cards = unseen_cards(view) & ~pair
        forced, free, needed = _split_by_voids(view, cards)
        taken = 0
        for _ in range(1 << count(free)):
            taken = (taken - free) & free  # The next subset.
            if count(taken) == needed:
                worlds[index].public = view.public
                lay_hands(view, cards, forced | taken, worlds[index])
                lay_pair(view, pair, worlds[index])
                index += 1


@kernel
def _fill_worlds(views: Structs, stream: Streams, worlds: Structs) -> bool:
    """Return whether any world fits."""
    view = views[0]
    out_of_play, all_splits = cards_out_of_play(view), number_of_worlds(view)
    if all_splits == 0:
        return False
    for world in worlds:
        world.public = view.public
        pair = _pair_at(view, random_below(stream, 0, all_splits))[0] if out_of_play else view.discards
        _deal_hands(view, unseen_cards(view) & ~pair, stream, world)
        lay_pair(view, pair, world)
    return True


@inner
def _pair_at(view: View, index: int) -> tuple[int, int]:
    """Number the worlds pair by pair. Return the pair of world `index`, and the count so far."""
    unseen, worlds = unseen_cards(view), 0
    firsts = unseen
    while firsts:
        first = 1 << lowest(firsts)
        firsts = seconds = without_lowest(firsts)
        while seconds:
            pair = first | 1 << lowest(seconds)
            seconds = without_lowest(seconds)
            worlds += _splits(view, unseen & ~pair)
            if 0 <= index < worlds:
                return pair, worlds
    return 0, worlds


@inner
def cards_held(view: View, steps: int) -> int:
    """How many cards the seat `steps` after the viewer holds, not counting a skat that it picked up."""
    return HAND_SIZE - count(view.public.played[seat_after(view.seat, steps)])


@inner
def ruled_out(view: View, steps: int) -> int:
    """The cards that the seat `steps` after the viewer cannot hold."""
    seat = seat_after(view.seat, steps)
    return ~view.open_hand if view.open_hand and seat == view.public.declarer else view.public.voids[seat]


@inner
def _split_by_voids(view: View, cards: int) -> tuple[int, int, int]:
    """The cards that the next seat must hold, those that either may hold, and how many of these it needs."""
    forced = cards & ruled_out(view, 2)
    return forced, cards & ~forced & ~ruled_out(view, 1), cards_held(view, 1) - count(forced)


@inner
def _splits(view: View, cards: int) -> int:
    """In how many ways the two other seats can hold these cards."""
    forced, free, needed = _split_by_voids(view, cards)
    if needed < 0 or forced & ruled_out(view, 1):
        return 0
    return int(_WAYS_TO_CHOOSE[count(free), needed])


@inner
def _deal_hands(view: View, cards: int, stream: Streams, world: Table) -> None:
    hand, free, needed = _split_by_voids(view, cards)
    for _ in range(needed):
        hand |= 1 << random_member(stream, 0, free & ~hand)
    lay_hands(view, cards, hand, world)


@inner
def lay_hands(view: View, cards: int, hand: int, world: Table) -> None:
    """Of the cards, the next seat gets `hand`, and the other the rest."""
    world.hands[view.seat] = view.hand
    world.hands[seat_after(view.seat, 1)] = hand
    world.hands[seat_after(view.seat, 2)] = cards & ~hand


@inner
def lay_pair(view: View, pair: int, world: Table) -> None:
    """By the phase, the pair is the skat, part of the declarer's twelve cards, or the discards."""
    public = view.public
    world.skat, world.discards, world.first_discard = view.skat if view.skat else pair, 0, NO_CARD
    if public.phase == DISCARDING and view.seat != public.declarer:
        world.hands[public.declarer] |= pair
    elif public.declarer != NOBODY and public.phase != PICKING_UP:
        world.discards = pair
        if pair and not public.is_hand:
            world.first_discard = lowest(pair)
