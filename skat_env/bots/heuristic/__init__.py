"""The `heuristic` bot: a club player's habits as fixed rules, with no search and no randomness."""

from skat_env.bots.heuristic.bot import HeuristicBot

__all__ = ["HeuristicBot"]
