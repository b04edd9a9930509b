"""Skat inside OpenSpiel. Importing this package registers the game `skat_env`."""

try:
    import pyspiel
except ModuleNotFoundError as error:
    error.add_note("skat_env.openspiel needs OpenSpiel: pip install open-spiel")
    raise

from skat_env.openspiel.game import SkatGame, game_type
from skat_env.openspiel.state import SkatState

__all__ = ["SkatGame", "SkatState"]

pyspiel.register_game(game_type(), SkatGame)
