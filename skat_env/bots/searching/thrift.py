"""Most of a search's time goes to its policy, so that is asked as seldom as possible."""

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot
from skat_env.bots.heuristic import HeuristicBot
from skat_env.bots.policy import PolicyBot
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.scoring import is_decided
from skat_env.engine.state import NO_TARGET, TOURNAMENT_RULES
from skat_env.engine.types import Structs


class ThriftyPolicy(Bot):
    """Plays as the policy does, but leaves decided rounds to `heuristic`."""

    def __init__(self, policy: PolicyBot) -> None:
        self._policy, self._finisher = policy, HeuristicBot()

    def act_batch(self, views: Structs) -> Ints:
        views, twins = distinct_views(views)
        actions, decided = np.empty(len(views), np.int64), are_decided(views)
        actions[decided] = self._finisher.act_batch(views[decided])
        actions[~decided] = self._policy.act_batch(views[~decided])
        return actions[twins]


def distinct_views(views: Structs) -> tuple[Structs, Ints]:
    """Each view once, and where each went. Worlds that differ often look the same from a seat."""
    distinct, twins = np.unique(views.view(f"V{views.itemsize}"), return_inverse=True)
    return distinct.view(views.dtype), twins


def are_decided(views: Structs) -> NDArray[np.bool_]:
    """Without an auction, a single round is only won or lost."""
    decided = np.empty(len(views), np.bool_)
    _write_decided(views, decided)
    return decided


@kernel
def _write_decided(views: Structs, decided: NDArray[np.bool_]) -> None:
    for row in range(len(views)):
        public = views[row].public
        is_plain_round = public.ruleset != TOURNAMENT_RULES and public.target == NO_TARGET
        decided[row] = is_plain_round and is_decided(public, views[row].discards)
