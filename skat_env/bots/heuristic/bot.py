"""Hands each view to the rules for its ruleset, phase and role."""

import numpy as np

from skat_env.bots.base import Bot, check_views
from skat_env.bots.heuristic.announcing import choose_announcement, play_for_every_trick
from skat_env.bots.heuristic.bidding import choose_call, choose_pickup
from skat_env.bots.heuristic.declarer import declarer_follow, declarer_lead
from skat_env.bots.heuristic.declaring import choose_contract, choose_discard
from skat_env.bots.heuristic.defender import defender_follow, defender_lead
from skat_env.bots.heuristic.game_choice import choose_game, choose_game_discard
from skat_env.bots.heuristic.null import choose_null_card
from skat_env.engine.bits import count, lowest
from skat_env.engine.cards import NULL
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import (
    BIDDING,
    DECLARING,
    DISCARDING,
    FIRST_ANNOUNCEMENT_ACTION,
    FIRST_CONTRACT_ACTION,
    NO_CARD,
    PICKING_UP,
    PLAIN,
    PLAYING,
    View,
)
from skat_env.engine.tricks import cards_in_trick
from skat_env.engine.types import Structs
from skat_env.engine.view import view_actions
from skat_env.game.rulesets import DEALER_DECLARES, TOURNAMENT, ruleset_of


class HeuristicBot(Bot):
    """Plays each round to win it, whatever the match score. The same view always gets the same action."""

    def act_batch(self, views: Structs) -> Ints:
        views = check_views(views)
        actions = np.empty(len(views), np.int64)
        _KERNELS[ruleset_of(views).name](views, actions)
        return actions


@kernel
def _choose_actions(views: Structs, actions: Ints) -> None:
    for row in range(len(views)):
        actions[row] = _choose_action(views[row])


@kernel
def _choose_tournament_actions(views: Structs, actions: Ints) -> None:
    for row in range(len(views)):
        actions[row] = choose_tournament_action(views[row])


# A kernel for each ruleset, so that only the one in use is compiled.
_KERNELS = {DEALER_DECLARES.name: _choose_actions, TOURNAMENT.name: _choose_tournament_actions}


@inner
def _choose_action(view: View) -> int:
    if view.public.phase == DISCARDING:
        return choose_discard(view.hand, view.discards)
    if view.public.phase == DECLARING:
        return FIRST_CONTRACT_ACTION + choose_contract(view.hand, view.discards)
    return _choose_card(view)


@inner
def choose_tournament_action(view: View) -> int:
    phase = view.public.phase
    if phase == PLAYING:
        return _choose_tournament_card(view)
    if phase == BIDDING:
        return choose_call(view)
    if phase == PICKING_UP:
        return choose_pickup(view)
    if phase == DISCARDING:
        return choose_game_discard(view)
    if phase == DECLARING:
        return FIRST_CONTRACT_ACTION + choose_game(view)
    return FIRST_ANNOUNCEMENT_ACTION + choose_announcement(view)


@inner
def _choose_tournament_card(view: View) -> int:
    if view.public.contract == NULL:
        return choose_null_card(view)
    card = play_for_every_trick(view) if view.public.announcement != PLAIN else NO_CARD
    return _choose_card(view) if card == NO_CARD else card


@inner
def _choose_card(view: View) -> int:
    """In a suit or Grand game."""
    legal = view_actions(view)
    if count(legal) == 1:
        return lowest(legal)
    is_leading = cards_in_trick(view.public) == 0
    if view.seat == view.public.declarer:
        return declarer_lead(view) if is_leading else declarer_follow(view, legal)
    return defender_lead(view) if is_leading else defender_follow(view, legal)
