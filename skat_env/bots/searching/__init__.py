"""`BOT+search`: a policy's best few moves, tried in the worlds that it believes in."""

from skat_env.bots.searching.policy_search import DEFAULT_WORLDS, MAX_WORLDS, SearchBot
from skat_env.bots.searching.prospects import Prospect

__all__ = ["DEFAULT_WORLDS", "MAX_WORLDS", "Prospect", "SearchBot"]
