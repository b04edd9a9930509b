"""Hands each view to the rules for its phase and role."""

import numpy as np

from skat_env.bots.base import Bot, check_views
from skat_env.bots.heuristic.declarer import declarer_follow, declarer_lead
from skat_env.bots.heuristic.declaring import choose_contract, choose_discard
from skat_env.bots.heuristic.defender import defender_follow, defender_lead
from skat_env.engine.bits import count, lowest
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import DECLARING, DISCARDING, FIRST_CONTRACT_ACTION, View
from skat_env.engine.tricks import cards_in_trick
from skat_env.engine.types import Structs
from skat_env.engine.view import view_actions


class HeuristicBot(Bot):
    """Plays each round to win it, whatever the match score. The same view always gets the same action."""

    def act_batch(self, views: Structs) -> Ints:
        views = check_views(views)
        actions = np.empty(len(views), np.int64)
        _choose_actions(views, actions)
        return actions


@inner
def _choose_action(view: View) -> int:
    if view.public.phase == DISCARDING:
        return choose_discard(view.hand, view.discards)
    if view.public.phase == DECLARING:
        return FIRST_CONTRACT_ACTION + choose_contract(view.hand, view.discards)
    legal = view_actions(view)
    if count(legal) == 1:
        return lowest(legal)
    is_leading = cards_in_trick(view.public) == 0
    if view.seat == view.public.declarer:
        return declarer_lead(view) if is_leading else declarer_follow(view, legal)
    return defender_lead(view) if is_leading else defender_follow(view, legal)


@kernel
def _choose_actions(views: Structs, actions: Ints) -> None:
    for row in range(len(views)):
        actions[row] = _choose_action(views[row])
