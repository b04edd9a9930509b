"""How far to go in the auction."""

import numpy as np

from skat_env.bots.base import Bot
from skat_env.bots.playout import round_rewards
from skat_env.engine.game_value import BIDS, TOP_LEVEL
from skat_env.engine.scoring import RewardWeights
from skat_env.engine.state import BID, HOLD, PASS
from skat_env.engine.types import Structs
from skat_env.game.view import SeatView


def staying_call(legal: list[int]) -> int:
    """Nobody can stay once 264 is held."""
    return next(call for call in (HOLD, BID, PASS) if call in legal)


def calls_to_win(view: SeatView) -> list[int]:
    """The rest of an auction in which the viewer stays, and the others pass."""
    (game,), calls = view.sample_games(1, seed=0), []
    while game.phase == "auction":
        calls.append(staying_call(game.legal_actions()) if game.to_move == view.seat else PASS)
        game.apply(calls[-1])
    return calls


def policys_limit(policy: Bot, view: SeatView) -> int:
    """The last value that the policy stays at, if the viewer stays now and the other bidder never passes."""
    (game,), limit = view.sample_games(1, seed=0), 0
    while game.phase == "auction":
        is_own = game.to_move == view.seat
        if is_own and limit and policy.act(game.view(view.seat)) == PASS:
            break
        game.apply(staying_call(game.legal_actions()))
        limit = game.bid if is_own else limit
    return limit


def within_limit(stayed: Structs, passed: Structs, seat: int) -> tuple[Structs, int]:
    """For the same worlds, played out after staying and after passing: staying up to a limit, and the limit.

    A policy that later bids too high must not make a sound call look bad, since a search would stop in time.
    So where going past some value loses by more than a standard error, those worlds count as passed.
    """
    levels = stayed["public"]["levels"][:, seat]
    after, before = (round_rewards(ends, RewardWeights(points=1))[:, seat] for ends in (stayed, passed))
    limits = np.arange(TOP_LEVEL, levels.min() - 1, -1)  # The highest wins a tie.
    losses = np.where(levels > limits[:, None], before - after, 0)
    limit = limits[np.argmax(losses.sum(axis=1) - np.linalg.norm(losses, axis=1))]
    return np.where(levels > limit, passed, stayed), int(BIDS[limit])
