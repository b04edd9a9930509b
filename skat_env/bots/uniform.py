"""The `random` bot."""

import numpy as np

from skat_env.bots.base import Bot, check_views
from skat_env.engine.many import Ints, sample_view_actions
from skat_env.engine.types import Structs
from skat_env.game.seeds import Seed, derive_seed, random_streams


class RandomBot(Bot):
    """Takes each legal action with equal chance."""

    def __init__(self, seed: Seed = None) -> None:
        self.seed(seed)

    def seed(self, seed: Seed) -> None:
        self._stream = random_streams(derive_seed(seed, "random bot"))

    def act_batch(self, views: Structs) -> Ints:
        views = check_views(views)
        actions = np.empty(len(views), np.int64)
        sample_view_actions(views, self._stream, actions)
        return actions
