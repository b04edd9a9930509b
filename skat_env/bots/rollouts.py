"""`rollout`: playing many games to their ends, as one batch."""

import os
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_ruleset, choose_actions
from skat_env.bots.loading import BotSpec, load_bot, users_code
from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.jit import kernel
from skat_env.engine.scoring import RewardWeights, last_trick_points, write_rewards
from skat_env.engine.state import NO_TARGET, NUM_SEATS, TABLE, TOURNAMENT_RULES
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, list_of
from skat_env.game import Game, Tables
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
        name = str(bot) if isinstance(bot, str | os.PathLike) else type(bot).__name__
        check_ruleset(player, name, ruleset)
        with users_code(f"the bot {name} failed in a rollout"):
            structs = play_out(structs, player)
    return round_rewards(structs, weights)


def round_rewards(finished: Structs, weights: RewardWeights) -> NDArray[np.float32]:
    """[tables, 3]: what finished rounds pay in all, each as a round on its own."""
    rewards = np.zeros((len(finished), NUM_SEATS), np.float32)
    win, points, score = map(float, weights)
    _write_round_rewards(finished.copy(), (win, points, score), rewards)
    return rewards


def play_out(structs: Structs, bot: Bot) -> Structs:
    """Copies of some of the engine's tables, each played to the end of its round."""
    tables = Tables.from_structs(structs)
    tables.last_rounds[:] = structs
    rows = np.flatnonzero(~tables.is_over)
    while len(rows):
        tables.apply(choose_actions(bot, tables, rows), rows)
        rows = rows[~tables.round_ended[rows]]
    return tables.last_rounds


@kernel
def _write_round_rewards(
    finished: Structs, mix: tuple[float, float, float], rewards: NDArray[np.float32]
) -> None:
    weights = RewardWeights(*mix)
    for row in range(len(finished)):
        public = finished[row].public
        public.target = NO_TARGET
        write_rewards(finished[row], weights, rewards[row])
        if public.ruleset != TOURNAMENT_RULES:  # There `score` is paid trick by trick.
            for seat in range(NUM_SEATS):
                earlier = public.trick_points[seat] - (seat == public.leader) * last_trick_points(public)
                rewards[row, seat] += weights.score * earlier / TOTAL_POINTS
