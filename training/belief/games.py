"""Fresh deals among players of many styles, and the examples that a belief learns from."""

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import choose_actions
from skat_env.bots.loading import load_bot
from skat_env.bots.policy import PolicyBot
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_SEATS, PLAYING
from skat_env.engine.types import Structs
from skat_env.game import Tables
from skat_env.game.tables import action_masks
from skat_training.belief.settings import BeliefConfig

_KEPT_OUTSIDE_PLAY = 0.25  # An auction has many positions, and they differ little.


class Players:
    """For each deal, each seat draws a style for its card play, and another for all that comes before."""

    def __init__(self, config: BeliefConfig, generator: np.random.Generator) -> None:
        self._config, self._generator = config, generator
        self._bots = [load_bot(player.bot, seed=config.seed) for player in config.players]

    def positions(self, deals: int) -> Structs:
        """The tables that so many fresh deals pass through, shuffled."""
        config, generator = self._config, self._generator
        tables = Tables(deals, int(generator.integers(2**63)), ruleset=config.ruleset)
        public, rows = tables.structs["public"], tables.all_rows
        steps = generator.integers(1, NUM_SEATS, deals) * (generator.random(deals) < config.defender_leads)
        public["leader"] = public["first_leader"] = (public["leader"] + steps) % NUM_SEATS
        shares = np.array([player.share for player in config.players])
        styles = generator.choice(len(shares), (deals, NUM_SEATS, 2), p=shares / shares.sum())
        spreads = [config.biases.get(name, 0) for name in config.rules.action_names]
        biases = generator.standard_normal((deals, NUM_SEATS, len(spreads)), np.float32) * np.float32(spreads)
        kept = []
        while len(rows):
            seats, is_playing = tables.to_move[rows], public["phase"][rows] == PLAYING
            kept.append(tables.structs.take(rows[is_playing | self._chance(len(rows), _KEPT_OUTSIDE_PLAY)]))
            movers, actions = styles[rows, seats, is_playing.astype(np.int64)], np.empty_like(rows)
            for style in np.unique(movers):
                own = movers == style
                actions[own] = self._actions(style, tables, rows[own], biases[rows[own], seats[own]])
            tables.apply(actions, rows)
            rows = rows[~tables.round_ended[rows]]
        kept.append(tables.last_rounds[self._chance(deals, _KEPT_OUTSIDE_PLAY)])
        positions = np.concatenate([each.view(f"V{each.itemsize}") for each in kept])  # Quicker as bytes.
        return positions.view(tables.structs.dtype).take(generator.permutation(len(positions)))

    def _actions(self, style: int, tables: Tables, rows: Ints, biases: NDArray[np.float32]) -> Ints:
        bot, player, views = self._bots[style], self._config.players[style], tables.views(rows)
        masks = action_masks(views)
        actions: Ints = (masks * (1 + self._generator.random(masks.shape, np.float32))).argmax(1)
        chosen = np.flatnonzero((masks.sum(1) > 1) & ~self._chance(len(rows), player.random_moves))
        if len(chosen) and isinstance(bot, PolicyBot):
            logits = np.log(bot.probabilities_batch(views.take(chosen)) + 1e-30) + biases[chosen]
            logits += player.temperature * self._generator.gumbel(size=logits.shape)
            actions[chosen] = np.where(masks[chosen], logits, -np.inf).argmax(1)
        elif len(chosen):
            actions[chosen] = choose_actions(bot, tables, rows[chosen])
        return actions

    def _chance(self, count: int, chance: float) -> NDArray[np.bool_]:
        return self._generator.random(count) < chance


def examples(positions: Structs, seats: Ints) -> tuple[Structs, Ints]:
    """These seats' views, and [N, 32] the place of each card: 0, 1 or 2 if it is hidden, else -1."""
    views, rows = Tables.from_structs(positions).views(seats=seats), np.arange(len(positions))
    known = views["hand"] | views["discards"] | views["open_hand"]
    known |= np.bitwise_or.reduce(views["public"]["played"], axis=1)
    hands = [positions["hands"][rows, (seats + steps) % NUM_SEATS] for steps in (1, 2)]
    is_known, in_next, in_other = (cards[:, None] >> np.arange(NUM_CARDS) & 1 for cards in (known, *hands))
    return views, np.where(is_known, -1, 2 - 2 * in_next - in_other)
