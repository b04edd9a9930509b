"""Worlds: full tables that a seat cannot tell apart from the real one."""

from math import comb

import numpy as np

from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.chance import Streams, random_below, random_member
from skat_env.engine.jit import inner, kernel
from skat_env.engine.state import HAND_SIZE, NO_CARD, TABLE, Table, View
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.engine.view import unseen_cards

_WAYS_TO_CHOOSE = np.array([[comb(n, k) for k in range(HAND_SIZE + 1)] for n in range(2 * HAND_SIZE + 1)])


def sample_worlds(view: Structs, stream: Streams, number: int) -> Structs:
    """Tables drawn with equal chance from all that fit the view of the seat to move."""
    worlds = np.zeros(number, TABLE)
    _fill_worlds(view, stream, worlds)
    return worlds


@kernel
def _fill_worlds(views: Structs, stream: Streams, worlds: Structs) -> None:
    view = views[0]
    is_declarer = view.seat == view.public.declarer
    all_splits = 0 if is_declarer else _discards_at(view, -1)[1]
    for world in worlds:
        world.public = view.public
        if is_declarer:
            world.discards, world.skat = view.discards, view.skat
        else:
            # Which two cards were the skat makes no difference to the play.
            world.discards = world.skat = _discards_at(view, random_below(stream, 0, all_splits))[0]
        world.first_discard = lowest(world.discards) if world.discards else NO_CARD
        _deal_other_hands(view, stream, world)


@inner
def _discards_at(view: View, index: int) -> tuple[int, int]:
    """Number the worlds pair of discards by pair. Return the pair of world `index`, and the count so far."""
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
def _split_by_voids(view: View, cards: int) -> tuple[int, int, int]:
    """The cards that the next seat must hold, those that either may hold, and how many of these it needs."""
    public, second, third = view.public, seat_after(view.seat, 1), seat_after(view.seat, 2)
    forced = cards & public.voids[third]
    free = cards & ~public.voids[second] & ~public.voids[third]
    return forced, free, HAND_SIZE - count(public.played[second]) - count(forced)


@inner
def _splits(view: View, cards: int) -> int:
    """In how many ways the two other seats can hold these cards."""
    forced, free, needed = _split_by_voids(view, cards)
    if needed < 0 or forced & view.public.voids[seat_after(view.seat, 1)]:
        return 0
    return int(_WAYS_TO_CHOOSE[count(free), needed])


@inner
def _deal_other_hands(view: View, stream: Streams, world: Table) -> None:
    cards = unseen_cards(view) & ~world.discards
    hand, free, needed = _split_by_voids(view, cards)
    for _ in range(needed):
        hand |= 1 << random_member(stream, 0, free & ~hand)
    world.hands[view.seat] = view.hand
    world.hands[seat_after(view.seat, 1)] = hand
    world.hands[seat_after(view.seat, 2)] = cards & ~hand
