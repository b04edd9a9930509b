"""Hands a view of tournament Skat to the rules for its phase and game."""

from skat_env.bots.heuristic.announcing import choose_announcement, play_for_every_trick
from skat_env.bots.heuristic.bidding import choose_call, choose_pickup
from skat_env.bots.heuristic.card_play import choose_card
from skat_env.bots.heuristic.game_choice import choose_game, choose_game_discard
from skat_env.bots.heuristic.null_play import choose_null_card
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
from skat_env.engine.types import Structs


@kernel
def choose_tournament_actions(views: Structs, actions: Ints) -> None:
    for row in range(len(views)):
        actions[row] = choose_tournament_action(views[row])


@inner
def choose_tournament_action(view: View) -> int:
    phase = view.public.phase
    if phase == PLAYING:
        return _choose_card(view)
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
def _choose_card(view: View) -> int:
    if view.public.contract == NULL:
        return choose_null_card(view)
    card = play_for_every_trick(view) if view.public.announcement != PLAIN else NO_CARD
    return choose_card(view) if card == NO_CARD else card
