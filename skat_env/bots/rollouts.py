"""`rollout`: playing many games to their ends, as one batch."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import check_ruleset
from skat_env.bots.loading import BotSpec, load_bot, spec_name
from skat_env.bots.playout import play_out, round_rewards
from skat_env.bots.sources import users_code
from skat_env.engine.state import TABLE
from skat_env.errors import SkatError, list_of
from skat_env.game import Game
from skat_env.game.rulesets import ruleset_of
from skat_env.game.seeds import Seed
from skat_env.game.settings import Reward, reward_weights


def rollout(
    games: Iterable[Game], bot: BotSpec = "heuristic", seed: Seed = None, *, reward: Reward | None = None
) -> NDArray[np.float32]:
    """[games, 3]: each seat's reward when `bot`, in all seats, plays a copy of each game to its end.

    It is the reward for the whole round, so a game that is over gets its own. A round of a match ends with
    its last trick, and is paid like a round on its own. `seed` is for a bot that is given by name.

    >>> rollout([Game.deal(seed) for seed in range(4)], "random", seed=0).shape
    (4, 3)
    """
    games = list_of("games", "Games", games)
    if not all(isinstance(game, Game) for game in games):
        raise SkatError("games must be a list of Games, such as view.sample_games(64)")
    structs = np.frombuffer(b"".join([game.struct.tobytes() for game in games]), TABLE)
    ruleset, player = ruleset_of(structs), load_bot(bot, seed)
    weights = reward_weights(reward, ruleset)
    if games:
        name = spec_name(bot)
        check_ruleset(player, name, ruleset)
        with users_code(f"the bot {name} failed in a rollout"):
            structs = play_out(structs, player)
    return round_rewards(structs, weights)
