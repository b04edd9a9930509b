"""What a sampled `Game` costs, its Python object and a belief's network included."""

import argparse
from collections.abc import Iterator
from functools import partial

from benchmarks.table import Row
from benchmarks.timing import race
from skat_env.game import Game, SeatView
from skat_env.game.rulesets import RULESETS, Ruleset

GAMES_A_CALL = 64
MOST_MICROSECONDS = 20
MOST_MILLISECONDS_BY_BELIEF = 1


def views_of_rounds(ruleset: Ruleset, rounds: int = 3) -> list[SeatView]:
    """Each seat's view before each action. An auction goes up to 24."""
    views = []
    for game in (Game.deal(seed, ruleset=ruleset) for seed in range(rounds)):
        while legal := game.legal_actions():
            views += [game.view(seat) for seat in range(3)]
            game.apply(legal[:2][-1] if game.bid < 24 else legal[0])
    return views


def sample_for_each(views: list[SeatView], belief: str | None = None) -> int:
    return sum(len(view.sample_games(GAMES_A_CALL, seed, belief)) for seed, view in enumerate(views))


def sampling(_: argparse.Namespace) -> Iterator[Row]:
    for ruleset in RULESETS:
        views = views_of_rounds(ruleset)
        rate, by_belief = race(partial(sample_for_each, views), partial(sample_for_each, views, "default"))
        yield Row(
            f"`sample_games({GAMES_A_CALL})`, {ruleset.name}",
            f"{1e6 / rate:.1f} µs a game",
            target=f"≤ {MOST_MICROSECONDS} µs",
            is_met=1e6 / rate <= MOST_MICROSECONDS,
        )
        milliseconds = 1e3 * GAMES_A_CALL / by_belief
        yield Row(
            f'`sample_games({GAMES_A_CALL}, belief="default")`, {ruleset.name}',
            f"{milliseconds:.2f} ms a call",
            target=f"≤ {MOST_MILLISECONDS_BY_BELIEF} ms",
            is_met=milliseconds <= MOST_MILLISECONDS_BY_BELIEF,
        )
