"""The bots that search: `pimc`, and `POLICY+search`. Each tries candidate moves in worlds from a belief."""

from typing import TYPE_CHECKING

from skat_env.lazy import lazy_names

if TYPE_CHECKING:
    from skat_env.bots.searching.policy_search import DEFAULT_WORLDS, MAX_WORLDS, SearchBot
    from skat_env.bots.searching.prospects import Outlook, Prospect

__all__ = ["DEFAULT_WORLDS", "MAX_WORLDS", "Outlook", "Prospect", "SearchBot"]

# Loading `pimc` must not import what only a policy needs.
__getattr__ = lazy_names(
    __name__, policy_search="DEFAULT_WORLDS MAX_WORLDS SearchBot", prospects="Outlook Prospect"
)
