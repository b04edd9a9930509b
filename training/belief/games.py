"""Fresh deals among players of many styles, and the examples that a belief learns from."""

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import check_ruleset, choose_actions
from skat_env.bots.loading import load_bot, spec_name
from skat_env.bots.policy import PolicyBot
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_SEATS, PLAYING
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game import Tables
from skat_env.game.tables import action_masks
from skat_training.belief.settings import BeliefConfig

KNOWN = -1
# One deal's positions are much alike, so more deals teach more than more of their positions.
_KEPT_IN_PLAY, _KEPT_OUTSIDE_PLAY = 0.4, 0.12


class Players:
    """Each seat draws one player for its calls and its declaration, and a new one for each card.

    A belief therefore cannot learn to recognise a bot by its first cards, and then rely on its habits.
    """

    def __init__(self, config: BeliefConfig, generator: np.random.Generator) -> None:
        self._config, self._generator = config, generator
        self._bots = [load_bot(each.bot, seed=int(generator.integers(2**63))) for each in config.players]
        for bot, player in zip(self._bots, config.players, strict=True):
            check_ruleset(bot, name := spec_name(player.bot), config.rules)
            if player.temperature and not isinstance(bot, PolicyBot):
                raise SkatError(f"temperature would have no effect: {name} is no policy; use random_moves")
        if any(config.biases.values()) and not any(isinstance(bot, PolicyBot) for bot in self._bots):
            raise SkatError("biases would have no effect: none of the players is a policy")

    def positions(self, deals: int) -> Structs:
        """Some of the tables that so many fresh deals pass through, shuffled."""
        config, generator = self._config, self._generator
        tables = Tables(deals, int(generator.integers(2**63)), ruleset=config.ruleset)
        public, rows = tables.structs["public"], tables.all_rows
        steps = generator.integers(1, NUM_SEATS, deals) * self._chance(deals, config.defender_leads)
        public["leader"] = public["first_leader"] = (public["leader"] + steps) % NUM_SEATS
        spreads = np.array([config.biases.get(name, 0) for name in config.rules.action_names], np.float32)
        biases = spreads * generator.standard_normal((deals, NUM_SEATS, len(spreads)), np.float32)
        callers, kept = self._draw_players(deals, NUM_SEATS), []
        while len(rows):
            seats, in_play = tables.to_move[rows], public["phase"][rows] == PLAYING
            is_kept = self._chance(len(rows), np.where(in_play, _KEPT_IN_PLAY, _KEPT_OUTSIDE_PLAY))
            kept.append(tables.structs.take(rows[is_kept]))
            movers = np.where(in_play, self._draw_players(len(rows)), callers[rows, seats])
            actions = np.empty_like(rows)
            for mover in np.unique(movers):
                own = movers == mover
                actions[own] = self._actions(mover, tables, rows[own], biases[rows[own], seats[own]])
            tables.apply(actions, rows)
            rows = rows[~tables.round_ended[rows]]
        kept.append(tables.last_rounds[self._chance(deals, _KEPT_OUTSIDE_PLAY)])
        positions: Structs = np.concatenate(kept)
        return positions.take(generator.permutation(len(positions)))

    def _actions(self, mover: int, tables: Tables, rows: Ints, biases: NDArray[np.float32]) -> Ints:
        bot, player, views = self._bots[mover], self._config.players[mover], tables.views(rows)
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

    def _draw_players(self, *shape: int) -> Ints:
        shares = np.array([player.share for player in self._config.players])
        return self._generator.choice(len(shares), shape, p=shares / shares.sum())

    def _chance(self, count: int, chance: float | NDArray[np.float64]) -> NDArray[np.bool_]:
        return self._generator.random(count) < chance


def examples(positions: Structs, seats: Ints) -> tuple[Structs, Ints]:
    """These seats' views, and [N, 32] the place of each card: 0, 1 or 2 if it is hidden, else `KNOWN`."""
    views, rows = Tables.from_structs(positions).views(seats=seats), np.arange(len(positions))
    known = views["hand"] | views["discards"] | views["open_hand"]
    known |= np.bitwise_or.reduce(views["public"]["played"], axis=1)
    hands = [positions["hands"][rows, (seats + steps) % NUM_SEATS] for steps in (1, 2)]
    holds_card = [(cards[:, None] >> np.arange(NUM_CARDS) & 1) == 1 for cards in (known, *hands)]
    return views, np.select(holds_card, [KNOWN, 0, 1], 2)
