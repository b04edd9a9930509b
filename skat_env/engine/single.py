"""Kernels that Python calls on one table or one view, held in an array of one struct."""

from typing import Any

from numpy.typing import NDArray

from skat_env.engine import game_value, rules, scoring
from skat_env.engine.chance import Streams, deal_cards
from skat_env.engine.jit import brief_kernel
from skat_env.engine.scoring import RewardWeights
from skat_env.engine.state import ROUND_OVER
from skat_env.engine.tricks import trick_has_ended
from skat_env.engine.types import Structs
from skat_env.engine.view import view_actions, write_view

REFUSED = -2
TRICK_ENDED, ROUND_ENDED = 4, 8
"""What `step` reports. Both lie above every seat."""


@brief_kernel
def start_first_round(tables: Structs, declarer: int, leader: int, target: int, max_rounds: int) -> None:
    rules.start_match(tables[0].public, target, max_rounds)
    rules.start_round(tables[0], declarer, leader)


@brief_kernel
def start_next_round(tables: Structs) -> None:
    rules.start_next_round(tables[0])


@brief_kernel
def lay_random_cards(tables: Structs, streams: Streams) -> None:
    deal_cards(tables[0], streams, 0)


@brief_kernel
def legal_actions(tables: Structs) -> int:
    return rules.legal_actions(tables[0])


@brief_kernel
def try_action(tables: Structs, action: int) -> int:
    """Apply a legal action and return the seat to move next; for any other, return `REFUSED`."""
    if not rules.is_legal(tables[0], action):
        return REFUSED
    rules.apply_action(tables[0], action)
    return int(tables[0].public.to_move)


@brief_kernel
def step(tables: Structs, action: int) -> int:
    """Apply a legal action, and report `ROUND_ENDED`, `TRICK_ENDED + seat to move`, or only that seat."""
    public = tables[0].public
    if not rules.is_legal(tables[0], action):
        return REFUSED
    rules.apply_action(tables[0], action)
    return (
        ROUND_ENDED if public.phase == ROUND_OVER else TRICK_ENDED * trick_has_ended(public) + public.to_move
    )


@brief_kernel
def goal(structs: Structs) -> int:
    return game_value.goal(structs[0].public)


@brief_kernel
def write_rewards(tables: Structs, win: float, points: float, score: float, rewards: NDArray[Any]) -> None:
    scoring.write_rewards(tables[0], RewardWeights(win, points, score), rewards)


@brief_kernel
def declarer_points(tables: Structs) -> int:
    return scoring.declarer_points(tables[0].public, tables[0].discards)


@brief_kernel
def match_winners(tables: Structs) -> int:
    """The set of seats that have won; empty while the match goes on."""
    public = tables[0].public
    return scoring.match_winners(public) if scoring.match_is_over(public) else 0


@brief_kernel
def write_seat_view(tables: Structs, seat: int, views: Structs) -> None:
    write_view(tables[0], seat, views[0])


@brief_kernel
def viewer_actions(views: Structs) -> int:
    return view_actions(views[0])
