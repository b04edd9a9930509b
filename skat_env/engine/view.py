"""A seat's view of a table, and what follows from a view."""

from skat_env.engine.cards import DECK
from skat_env.engine.jit import inlined, inner
from skat_env.engine.rules import actions_for
from skat_env.engine.state import ROUND_OVER, Public, Table, View


@inlined
def write_view(table: Table, seat: int, view: View) -> None:
    """The one door through which knowledge passes from a table to a bot or an observation."""
    is_declarer = seat == table.public.declarer
    view.public = table.public
    view.seat = seat
    view.hand = table.hands[seat]
    # Masks of all ones or all zeros, since a branch on the seat is hard for the processor to predict.
    view.skat = table.skat & -int(is_declarer)
    view.discards = table.discards & -int(is_declarer | (table.public.phase == ROUND_OVER))


@inlined
def view_actions(view: View) -> int:
    """The set of the viewer's legal actions; empty unless it is the viewer's turn."""
    return actions_for(view.public, view.hand) if view.public.to_move == view.seat else 0


@inner
def played_cards(public: Public) -> int:
    return public.played[0] | public.played[1] | public.played[2]


@inner
def unseen_cards(view: View) -> int:
    """The cards in the other hands and, for a defender, among the discards."""
    return DECK & ~(view.hand | view.discards | played_cards(view.public))
