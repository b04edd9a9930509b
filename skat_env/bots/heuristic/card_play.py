"""Hands a card of a suit or Grand game to the habits for its role."""

from skat_env.bots.heuristic.declarer import declarer_follow, declarer_lead
from skat_env.bots.heuristic.defender import defender_follow, defender_lead
from skat_env.engine.bits import count, lowest
from skat_env.engine.jit import inner
from skat_env.engine.state import View
from skat_env.engine.tricks import cards_in_trick
from skat_env.engine.view import view_actions


@inner
def choose_card(view: View) -> int:
    legal = view_actions(view)
    if count(legal) == 1:
        return lowest(legal)
    is_leading = cards_in_trick(view.public) == 0
    if view.seat == view.public.declarer:
        return declarer_lead(view) if is_leading else declarer_follow(view, legal)
    return defender_lead(view) if is_leading else defender_follow(view, legal)
