"""Hands each view to the rules for its ruleset and phase."""

import numpy as np

from skat_env.bots.base import Bot, check_views
from skat_env.bots.heuristic.card_play import choose_card
from skat_env.bots.heuristic.declaring import choose_contract, choose_discard
from skat_env.bots.heuristic.tournament import choose_tournament_actions
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import DECLARING, DISCARDING, FIRST_CONTRACT_ACTION, View
from skat_env.engine.types import Structs
from skat_env.game.rulesets import ruleset_of


class HeuristicBot(Bot):
    """Plays each round to win it, whatever the match score. The same view always gets the same action."""

    def act_batch(self, views: Structs) -> Ints:
        views = check_views(views)
        actions = np.empty(len(views), np.int64)
        choose = choose_tournament_actions if ruleset_of(views).has_auction else _choose_actions
        choose(views, actions)
        return actions


@inner
def _choose_action(view: View) -> int:
    if view.public.phase == DISCARDING:
        return choose_discard(view.hand, view.discards)
    if view.public.phase == DECLARING:
        return FIRST_CONTRACT_ACTION + choose_contract(view.hand, view.discards)
    return choose_card(view)


@kernel
def _choose_actions(views: Structs, actions: Ints) -> None:
    for row in range(len(views)):
        actions[row] = _choose_action(views[row])
