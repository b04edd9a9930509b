"""What a sampled `Game` costs, its Python object included."""

import argparse
from collections.abc import Iterator
from functools import partial

from benchmarks.table import Row
from benchmarks.timing import race
from skat_env.game import Game, SeatView
from skat_env.game.rulesets import RULESETS, Ruleset

GAMES_A_CALL = 64
MOST_MICROSECONDS = 20


def views_of_rounds(ruleset: Ruleset, rounds: int = 3) -> list[SeatView]:
    """Each seat's view before each action. An auction goes up to 24."""
    views = []
    for game in (Game.deal(seed, ruleset=ruleset) for seed in range(rounds)):
        while legal := game.legal_actions():
            views += [game.view(seat) for seat in range(3)]
            game.apply(legal[:2][-1] if game.bid < 24 else legal[0])
    return views


def sample_for_each(views: list[SeatView]) -> int:
    return sum(len(view.sample_games(GAMES_A_CALL, seed)) for seed, view in enumerate(views))


def sampling(_: argparse.Namespace) -> Iterator[Row]:
    for ruleset in RULESETS:
        (rate,) = race(partial(sample_for_each, views_of_rounds(ruleset)))
        yield Row(
            f"`sample_games({GAMES_A_CALL})`, {ruleset.name}",
            f"{1e6 / rate:.1f} µs a game",
            target=f"≤ {MOST_MICROSECONDS} µs",
            is_met=1e6 / rate <= MOST_MICROSECONDS,
        )
