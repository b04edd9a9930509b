"""The `oracle` bot, which cheats."""

import functools

import numpy as np

from skat_env.bots.base import OpenCardBot
from skat_env.engine.many import Ints
from skat_env.engine.state import BID, HOLD, NUM_SEATS, PASS
from skat_env.engine.types import Structs
from skat_env.game import Deal, Game
from skat_env.game.rulesets import TOURNAMENT
from skat_env.search import best_action, solve_value

_WINNING_CALLS = ((PASS, PASS, BID), (BID, PASS, PASS), (PASS, BID, PASS))
"""An auction that forehand, middlehand or rearhand wins at the lowest bid."""


class OracleBot(OpenCardBot):
    """A reference bot that cheats: it sees all cards, and plays for the most points against perfect play.

    In tournament Skat it plays for the game's value, and bids up to the best game that it cannot lose.
    """

    def act_on_tables(self, tables: Structs) -> Ints:
        games = map(Game.from_struct, tables)
        return np.array(
            [_call(game) if game.phase == "auction" else best_action(game) for game in games], np.int64
        )


def _call(game: Game) -> int:
    assert game.to_move is not None
    legal, limit = game.legal_actions(), _best_value(game.dealt, game.leader, game.to_move)
    action, bid = (HOLD, game.bid) if HOLD in legal else (BID, game.next_bid)
    return action if PASS not in legal or (bid is not None and bid <= limit) else PASS


@functools.lru_cache(maxsize=1 << 12)
def _best_value(deal: Deal, forehand: int, seat: int) -> int:
    game = Game(*deal, leader=forehand, ruleset=TOURNAMENT)
    for action in _WINNING_CALLS[(seat - forehand) % NUM_SEATS]:
        game.apply(action)
    return solve_value(game)
