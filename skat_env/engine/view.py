"""A seat's view of a table, and what follows from a view."""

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


@inlined
def write_view(table: Table, seat: int, view: View) -> None:
    """The one door through which knowledge passes from a table to a bot or an observation."""
    view.public = public = table.public
    saw_skat, is_over = seat == public.declarer, public.phase == ROUND_OVER
    view.seat, view.hand, view.open_hand = seat, table.hands[seat], 0
    if public.ruleset == TOURNAMENT_RULES and public.declarer != NOBODY:
        saw_skat &= public.phase != PICKING_UP and not public.is_hand
        if public.announcement == OUVERT or is_over:
            view.open_hand = table.hands[public.declarer]
    # Masks of all ones or all zeros, since a branch on the seat is hard for the processor to predict.
    view.skat = table.skat & -int(saw_skat)
    view.discards = table.discards & -int(saw_skat | is_over)


@inlined
def view_actions(view: View) -> int:
    """The set of the viewer's legal actions; empty unless it is the viewer's turn."""
    return actions_for(view.public, view.hand) if view.public.to_move == view.seat else 0


@inner
def played_cards(public: Public) -> int:
    return public.played[0] | public.played[1] | public.played[2]


@inner
def unseen_cards(view: View) -> int:
    """The cards in the other hands, an open one included, and in a skat that the viewer has not seen."""
    return DECK & ~(view.hand | view.discards | played_cards(view.public))
