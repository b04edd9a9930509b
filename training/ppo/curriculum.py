"""What keeps a beginner at tournament Skat practising. Both aids fade as the run goes on.

A beginner loses most games, so plain self-play would learn to pass, and then never play.
"""

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.cards import NULL, TOTAL_POINTS
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_SEATS, NUM_TRICKS
from skat_env.engine.types import Structs
from skat_env.game import Tables, outcomes
from skat_training.config import Config
from skat_training.ppo.exploring_starts import start_after_auction


class Curriculum:
    """For one iteration's tables, which have just been dealt."""

    def __init__(
        self, config: Config, progress: float, tables: Tables, generator: np.random.Generator
    ) -> None:
        self._share = np.interp(progress, [0, 1], [config.exploring_starts, config.final_exploring_starts])
        self._margin_weight = config.margin_reward * (1 - progress)
        self._tables, self._generator = tables, generator
        self._had_start = np.zeros(len(tables), np.bool_)
        self._whole_deals: list[Structs] = []
        self._begin(tables.all_rows)

    @property
    def whole_deals(self) -> Structs:
        """The finished deals whose auction was played, and not skipped."""
        return np.concatenate(self._whole_deals, dtype=self._tables.structs.dtype)

    def after_deals(self, rows: Ints) -> NDArray[np.float32]:
        """Return the margin rewards [rows, 3] of the deals that have just ended, and begin a list's next."""
        finished = self._tables.last_rounds.take(rows)
        self._whole_deals.append(finished.compress(~self._had_start[rows]))
        self._begin(rows[~self._tables.is_over[rows]])
        return (self._margin_weight * margins(finished)).astype(np.float32)

    def _begin(self, rows: Ints) -> None:
        self._had_start[rows] = self._generator.random(len(rows)) < self._share
        start_after_auction(self._tables, rows[self._had_start[rows]], self._generator)


def margins(finished: Structs) -> NDArray[np.float64]:
    """[deals, 3]: from -1 to 1 for the declarer, by card points or by the tricks that a Null survived."""
    found = outcomes(finished)
    survived = finished["public"]["num_plays"] // NUM_SEATS - found["declarer_tricks"]
    by_points = (found["declarer_points"] - found["defender_points"]) / TOTAL_POINTS
    margin = np.where(found["contract"] == NULL, 2 * survived / NUM_TRICKS - 1, by_points)
    is_declarer = np.arange(NUM_SEATS) == found["declarer"][:, None]
    return np.asarray(margin[:, None] * np.where(is_declarer, 1, -0.5))
