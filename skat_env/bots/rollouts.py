"""`rollout`: playing many games to their ends, as one batch."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import check_ruleset, choose_actions
from skat_env.bots.loading import BotSpec, load_bot
from skat_env.engine.state import NUM_SEATS, TABLE
from skat_env.errors import SkatError, list_of
from skat_env.game import Game, Tables
from skat_env.game.rulesets import ruleset_of
from skat_env.game.seeds import Seed
from skat_env.game.settings import DEFAULT_REWARD, Reward, reward_weights


def rollout(
    games: Iterable[Game], bot: BotSpec = "heuristic", seed: Seed = None, *, reward: Reward = DEFAULT_REWARD
) -> NDArray[np.float32]:
    """[games, 3]: each seat's reward when `bot` plays a copy of each round to its end, in all seats."""
    games = list_of("games", "Games", games)
    if not all(isinstance(game, Game) for game in games):
        raise SkatError("games must be a list of Games, such as view.sample_games(64)")
    rewards = np.zeros((len(games), NUM_SEATS), np.float32)
    if not games:
        return rewards
    structs = np.frombuffer(b"".join(game.struct.tobytes() for game in games), TABLE)
    tables, player = Tables(len(games), 0, ruleset=ruleset_of(structs)), load_bot(bot, seed)
    check_ruleset(player, str(bot), tables.ruleset)
    tables.structs[:], weights = structs, reward_weights(reward, tables.ruleset)
    rows = np.flatnonzero(~tables.is_over)
    while len(rows):
        rewards[rows] += tables.apply(choose_actions(player, tables, rows), rows, weights)
        rows = rows[~tables.round_ended[rows]]
    return rewards
