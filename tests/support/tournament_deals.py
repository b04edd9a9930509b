"""Tournament positions for the bots' tests."""

import numpy as np

from skat_env import Game
from skat_env.game.tables import Tables
from skat_env.notation import ACTION_NAMES

DECK = ACTION_NAMES[:32]


def game_with(hand, skat="", others="", *, bid=18, then=""):
    """Forehand, in seat 0, has these cards and wins the auction at `bid`. Other cards fill up in order."""
    named = f"{hand} {others}".split()
    cards = [*named, *(card for card in DECK if card not in named + skat.split()), *skat.split()]
    game = Game([cards[:10], cards[10:20], cards[20:30]], cards[30:], ruleset="tournament", leader=0)
    for call in (bid, "y", "p", "p") if bid else ():
        for action in game.actions_for_call(call):
            game.apply(action)
    for action in then.split():
        game.apply(action)
    return game


def play_deals(choose, deals, seed):
    """The finished tables, where `choose(views)` gives the actions."""
    tables = Tables(deals, seed, ruleset="tournament")
    while len(rows := np.flatnonzero(~tables.is_over)):
        tables.apply(choose(tables.views(rows)), rows)
    return tables.structs


def mover_view(game):
    return game.view(game.to_move)
