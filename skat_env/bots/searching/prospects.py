"""What playouts tell a person: each move's prospects, and what a hand is worth in the auction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot
from skat_env.engine.state import BID, HOLD, NOBODY, PASS
from skat_env.engine.types import Structs
from skat_env.game.outcome import outcomes
from skat_env.game.view import SeatView

_Z = 1.96


class Prospect(NamedTuple):
    """What a move can be expected to bring its seat. An error is half the width of a 95% interval."""

    actions: tuple[int, ...]
    win_chance: float
    """The chance that the seat's side wins the round."""
    points: float
    """What the round can be expected to add to the seat's own score."""
    win_error: float
    points_error: float


class Outlook(NamedTuple):
    """What a hand is worth in the auction."""

    contract: str
    """The one that it would play most often."""
    limit: int
    """The highest value to bid or hold, on what is known so far. It is 0 for a hand that should pass now."""
    win_chance: float
    """If it became the declarer at the value now at stake."""
    win_error: float


def prospect(move: Sequence[int], finished: Structs, seat: int) -> Prospect:
    ends = outcomes(finished)
    wins = (ends["declarer"] != NOBODY) & (ends["declarer_won"] == (ends["declarer"] == seat))
    gains = ends["gains"][:, seat]
    points_error = _Z * gains.std() / np.sqrt(len(gains))
    return Prospect(tuple(move), float(wins.mean()), float(gains.mean()), _error(wins), float(points_error))


def outlook(view: SeatView, finished: Structs, limit: int) -> Outlook:
    """From playouts that began with `calls_to_win`."""
    ends = outcomes(finished)
    contract = view.ruleset.contract_names[np.bincount(ends["contract"]).argmax()]
    return Outlook(contract, limit, float(ends["declarer_won"].mean()), _error(ends["declarer_won"]))


def calls_to_win(view: SeatView) -> list[int]:
    """The rest of an auction in which the viewer stays, and the others pass."""
    (game,), calls = view.sample_games(1, seed=0), []
    while game.phase == "auction":
        calls.append(_stay(game.legal_actions()) if game.to_move == view.seat else PASS)
        game.apply(calls[-1])
    return calls


def bidding_limit(policy: Bot, view: SeatView) -> int:
    """How far the policy goes if the viewer stays now, and the other bidder never passes."""
    (game,), limit = view.sample_games(1, seed=0), 0
    while game.phase == "auction":
        is_own = game.to_move == view.seat
        if is_own and limit and policy.act(game.view(view.seat)) == PASS:
            break
        game.apply(_stay(game.legal_actions()))
        limit = game.bid if is_own else limit
    return limit


def _stay(legal: list[int]) -> int:
    """Nobody can stay once 264 is held."""
    return next(call for call in (HOLD, BID, PASS) if call in legal)


def _error(wins: NDArray[np.bool_]) -> float:
    """Agresti and Coull's, which leaves some doubt even where all playouts agree."""
    trials = len(wins) + _Z**2
    chance = (wins.sum() + _Z**2 / 2) / trials
    return float(_Z * np.sqrt(chance * (1 - chance) / trials))
