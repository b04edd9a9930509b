"""The input `history`: the actions of a round in order, as one seat saw them."""

from skat_env.engine.bits import contains, count, highest, lowest
from skat_env.engine.calls import SEAT, add_move, write_auction
from skat_env.engine.jit import each_row, inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import (
    ANNOUNCING,
    DISCARDING,
    FIRST_ANNOUNCEMENT_ACTION,
    FIRST_CONTRACT_ACTION,
    HAND,
    NO_CONTRACT,
    NOBODY,
    PICKING_UP,
    PICKUP,
    SKAT_SIZE,
    TOURNAMENT_RULES,
    Public,
    View,
    ViewArray,
)
from skat_env.engine.tricks import steps_between

HISTORY_VERSION = 1
PADDING = -1


@kernel
def write_histories(views: ViewArray, unseen: int, histories: Ints) -> None:
    """`histories` [views, T, 2] comes filled with `PADDING`. `unseen` stands for another seat's discard."""
    for row in each_row(len(views)):
        view, moves = views[row], histories[row]
        public = view.public
        length = write_auction(public, moves) if public.ruleset == TOURNAMENT_RULES else 0
        if public.declarer != NOBODY and public.phase != PICKING_UP:
            length = _add_declaration(view, unseen, moves, length)
        for index in range(public.num_plays):
            length = add_move(moves, length, _played_by(public, public.plays[index]), public.plays[index])
        for index in range(length):
            moves[index, SEAT] = steps_between(view.seat, moves[index, SEAT])


@inner
def _add_declaration(view: View, unseen: int, moves: Ints, length: int) -> int:
    public = view.public
    declarer, is_tournament = public.declarer, public.ruleset == TOURNAMENT_RULES
    if is_tournament:
        length = add_move(moves, length, declarer, HAND if public.is_hand else PICKUP)
    if not public.is_hand:
        length = _add_discards(view, unseen, moves, length)
    if public.contract != NO_CONTRACT:
        length = add_move(moves, length, declarer, FIRST_CONTRACT_ACTION + public.contract)
        if is_tournament and public.phase != ANNOUNCING:
            length = add_move(moves, length, declarer, FIRST_ANNOUNCEMENT_ACTION + public.announcement)
    return length


@inner
def _add_discards(view: View, unseen: int, moves: Ints, length: int) -> int:
    """A view keeps no order of the discards: the lower card comes first, and a defender gets both at once."""
    declarer = view.public.declarer
    if view.seat == declarer:
        if view.discards:
            length = add_move(moves, length, declarer, lowest(view.discards))
        if count(view.discards) == SKAT_SIZE:
            length = add_move(moves, length, declarer, highest(view.discards))
    elif view.public.phase != DISCARDING:
        for _ in range(SKAT_SIZE):
            length = add_move(moves, length, declarer, unseen)
    return length


@inner
def _played_by(public: Public, card: int) -> int:
    return 0 if contains(public.played[0], card) else 1 if contains(public.played[1], card) else 2
