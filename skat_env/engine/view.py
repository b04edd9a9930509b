"""A seat's view of a table, and what follows from a view."""

from typing import NamedTuple, TypeAlias

from skat_env.engine.bits import only_if
from skat_env.engine.cards import DECK
from skat_env.engine.jit import inlined, inner
from skat_env.engine.rules import actions_for
from skat_env.engine.state import (
    NOBODY,
    OUVERT,
    PICKING_UP,
    ROUND_OVER,
    TOURNAMENT_RULES,
    Public,
    Table,
    View,
)


class LiveView(NamedTuple):
    """A `View` inside a kernel. It refers to the table's public part, which spares copying that."""

    public: Public
    seat: int
    hand: int
    skat: int
    discards: int
    open_hand: int


AnyView: TypeAlias = View | LiveView


@inlined
def private_cards(table: Table, seat: int) -> tuple[int, int, int, int]:
    """The hand, skat, discards and open hand that a seat sees.

    This is the one door through which hidden cards pass from a table to a bot or an observation.
    """
    public, open_hand = table.public, 0
    saw_skat, is_over = seat == public.declarer, public.phase == ROUND_OVER
    if public.ruleset == TOURNAMENT_RULES:
        saw_skat &= (public.phase != PICKING_UP) & (not public.is_hand)
        is_open = (public.declarer != NOBODY) & ((public.announcement == OUVERT) | is_over)
        open_hand = only_if(is_open, table.hands[public.declarer])
    skat, discards = only_if(saw_skat, table.skat), only_if(saw_skat | is_over, table.discards)
    return table.hands[seat], skat, discards, open_hand


@inlined
def write_view(table: Table, seat: int, view: View) -> None:
    view.public, view.seat = table.public, seat
    view.hand, view.skat, view.discards, view.open_hand = private_cards(table, seat)


@inlined
def view_actions(view: AnyView) -> int:
    """The set of the viewer's legal actions; empty unless it is the viewer's turn."""
    return actions_for(view.public, view.hand) if view.public.to_move == view.seat else 0


@inner
def played_cards(public: Public) -> int:
    return public.played[0] | public.played[1] | public.played[2]


@inner
def unseen_cards(view: View) -> int:
    """The cards in the other hands, an open one included, and in a skat that the viewer has not seen."""
    return DECK & ~(view.hand | view.discards | played_cards(view.public))
