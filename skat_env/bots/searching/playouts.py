"""A search's playouts, in which the searcher plays as its policy does, and the others may err."""

from collections.abc import Sequence

import numpy as np

from skat_env.bots.playout_policy import PlayoutPolicy, play_rows
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.many import Ints
from skat_env.engine.state import HAND_SIZE, PLAYING
from skat_env.engine.types import Structs
from skat_env.game.seeds import Seed


class Playouts:
    """The other seats sample their cards at a temperature. At 0, they too take the policy's best."""

    def __init__(self, policy: PlayoutPolicy, temperature: float, worlds: int, seed: Seed) -> None:
        self._policy, self._temperature = policy, temperature
        # The Gumbel-max trick. A world's moves share their draws, so that luck cancels out between them.
        shape = (worlds if temperature else 0, HAND_SIZE + 1, NUM_CARDS)
        self._factors = np.exp(temperature * np.random.default_rng(seed).gumbel(size=shape))

    def ends(self, starts: Sequence[Structs], searchers: Sequence[int], only_wins: bool) -> list[Structs]:
        """Play each array [worlds, moves] out for its searcher's seat. All are played as one batch."""
        sizes = [each.size for each in starts]
        worlds = np.concatenate([np.indices(each.shape)[0] for each in starts], axis=None)
        seats = np.repeat(searchers, sizes)

        def choose(views: Structs, rows: Ints) -> Ints:
            if not self._temperature:
                return self._policy.act_batch(views)
            odds = self._policy.odds(views)
            errs = (views["seat"] != seats[rows]) & (views["public"]["phase"] == PLAYING)
            odds[errs, :NUM_CARDS] *= self._factors[worlds[rows[errs]], np.bitwise_count(views["hand"][errs])]
            return np.asarray(odds.argmax(axis=1))

        ends = np.split(
            play_rows(np.concatenate(starts, axis=None), choose, only_wins), np.cumsum(sizes)[:-1]
        )
        return [end.reshape(start.shape) for start, end in zip(starts, ends, strict=True)]
