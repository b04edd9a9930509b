"""The `oracle` bot, which cheats."""

import numpy as np

from skat_env.bots.base import OpenCardBot
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.game import Game
from skat_env.search import best_action


class OracleBot(OpenCardBot):
    """A yardstick that cheats: it sees all cards, and plays for the most points against perfect play."""

    def act_on_tables(self, tables: Structs) -> Ints:
        return np.array([best_action(Game.from_struct(table)) for table in tables], np.int64)
