"""Kernels that Python calls on one table or one view, held in an array of one record."""

from typing import Any

from numpy.typing import NDArray

from skat_env.engine import rules, scoring
from skat_env.engine.chance import Streams, deal_cards
from skat_env.engine.jit import kernel
from skat_env.engine.record import Records
from skat_env.engine.scoring import RewardWeights
from skat_env.engine.view import view_actions, write_view

REFUSED = -2


@kernel
def start_first_round(tables: Records, declarer: int, leader: int, target: int, max_rounds: int) -> None:
    rules.start_match(tables[0].public, target, max_rounds)
    rules.start_round(tables[0], declarer, leader)


@kernel
def start_next_round(tables: Records) -> None:
    rules.start_next_round(tables[0])


@kernel
def lay_random_cards(tables: Records, streams: Streams) -> None:
    deal_cards(tables[0], streams, 0)


@kernel
def legal_actions(tables: Records) -> int:
    return rules.legal_actions(tables[0])


@kernel
def try_action(tables: Records, action: int) -> int:
    """Apply a legal action and return the seat to move next; for any other, return `REFUSED`."""
    if not rules.is_legal(tables[0], action):
        return REFUSED
    rules.apply_action(tables[0], action)
    return int(tables[0].public.to_move)


@kernel
def write_rewards(tables: Records, win: float, points: float, score: float, rewards: NDArray[Any]) -> None:
    scoring.write_rewards(tables[0], RewardWeights(win, points, score), rewards)


@kernel
def declarer_points(tables: Records) -> int:
    return scoring.declarer_points(tables[0].public, tables[0].discards)


@kernel
def match_winners(tables: Records) -> int:
    """The set of seats that have won; empty while the match goes on."""
    public = tables[0].public
    return scoring.match_winners(public) if scoring.match_is_over(public) else 0


@kernel
def write_seat_view(tables: Records, seat: int, views: Records) -> None:
    write_view(tables[0], seat, views[0])


@kernel
def viewer_actions(views: Records) -> int:
    return view_actions(views[0])
