"""The engine with its input checked: a round, a match, a seat's view, and many tables at once."""

from skat_env.game.auction import Call
from skat_env.game.deal import Deal
from skat_env.game.match import Match
from skat_env.game.outcome import Outcome, outcomes
from skat_env.game.round import Game
from skat_env.game.rulesets import Ruleset, find_ruleset
from skat_env.game.tables import Tables
from skat_env.game.view import SeatView, Trick

__all__ = [
    "Call",
    "Deal",
    "Game",
    "Match",
    "Outcome",
    "Ruleset",
    "SeatView",
    "Tables",
    "Trick",
    "find_ruleset",
    "outcomes",
]
