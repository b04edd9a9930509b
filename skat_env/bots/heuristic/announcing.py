"""Announcements, which are made only when they are safe, and the play that follows them."""

from skat_env.bots.heuristic.game_choice import AFTER_DISCARDS, IN_HAND, best_null
from skat_env.bots.heuristic.reading import FAT_CARDS, masters, others_may_hold, read_trick
from skat_env.engine.bits import count
from skat_env.engine.cards import DECK, NULL, NUM_GROUPS, beaten_by, group_cards, trumps
from skat_env.engine.game_value import highest_bid
from skat_env.engine.jit import inner
from skat_env.engine.state import NO_CARD, OUVERT, PLAIN, SCHNEIDER, View
from skat_env.engine.tricks import cards_in_trick
from skat_env.engine.view import view_actions
from skat_env.search.picks import strongest, weakest


@inner
def choose_announcement(view: View) -> int:
    """Ouvert if no trick can be lost, and schneider if only one can, which cannot then hold 31 points."""
    public = view.public
    if public.contract == NULL:
        stage = IN_HAND if public.is_hand else AFTER_DISCARDS
        return best_null(view.hand, view.discards, stage, highest_bid(public))[1]
    at_risk, own_trumps = _losers(view.hand, public.contract), view.hand & trumps(public.contract)
    if view.seat != public.first_leader:  # The other trumps may ruff before they can be drawn.
        at_risk |= trumps(public.contract) & ~own_trumps
    if not public.is_hand or count(at_risk) > 1 or at_risk & (FAT_CARDS | own_trumps):
        return PLAIN
    return SCHNEIDER if at_risk else OUVERT


@inner
def _losers(hand: int, contract: int) -> int:
    """The cards that may not win when each group is led from the top, and one defender has all the rest."""
    losers = 0
    for group in range(NUM_GROUPS):
        own, out = hand & group_cards(group, contract), DECK & ~hand & group_cards(group, contract)
        top = masters(own, out, contract)
        if count(top) < count(out):
            losers |= own & ~top
    return losers


@inner
def play_for_every_trick(view: View) -> int:
    """After an announcement, neither side lets a trick go. `NO_CARD` leaves it to the usual rules."""
    contract = view.public.contract
    if cards_in_trick(view.public) > 0:
        winners = view_actions(view) & beaten_by(read_trick(view)[0], contract)
        if winners and cards_in_trick(view.public) == 2:
            return weakest(winners)
        return strongest(winners) if winners else NO_CARD
    if view.seat != view.public.declarer:
        return NO_CARD
    out = others_may_hold(view)
    top = masters(view.hand, out, contract)
    if out & trumps(contract) and top & trumps(contract):
        return strongest(top & trumps(contract))
    return strongest(top) if top else NO_CARD
