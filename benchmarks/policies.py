"""What the shipped policies cost: one decision by `act`, and playouts as a search makes them."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.table import Row, rate_row
from benchmarks.timing import race
from skat_env import Bot, Game, SeatView
from skat_env.bots.advice import default_bot
from skat_env.bots.playout import play_out
from skat_env.bots.playout_policy import PlayoutPolicy, play_choices
from skat_env.bots.policy import PolicyBot
from skat_env.bots.sources import shipped_policies
from skat_env.engine.types import Structs
from skat_env.game.rulesets import RULESETS, Ruleset
from skat_env.game.seeds import random_streams
from skat_env.search.sampling import sample_tables

ROUNDS, WORLDS = 12, 192


def choices(bot: Bot, ruleset: Ruleset) -> list[SeatView]:
    """The views of a bot's unforced decisions in self-play."""
    views = []
    for game in (Game.deal(seed, ruleset=ruleset) for seed in range(ROUNDS)):
        while game.to_move is not None:
            views.append(game.view(game.to_move))
            game.apply(bot.act(views[-1]))
    return [view for view in views if len(view.legal_actions()) > 1]


def for_each(work: Callable[[Structs], Structs], batches: list[Structs]) -> int:
    return sum(len(work(batch)) for batch in batches)


def decide(bot: Bot, views: list[SeatView]) -> int:
    return len([*map(bot.act, views)])


def policies(_: argparse.Namespace) -> Iterator[Row]:
    for ruleset in RULESETS:
        policy = PolicyBot(shipped_policies()[name := default_bot(ruleset)])
        views = choices(policy, ruleset)
        (rate,) = race(partial(decide, policy, views))
        yield Row(f"One unforced decision of `{name}`, by `act`", f"{1e6 / rate:.0f} µs")

        in_play = [view for view in views if view.phase == "play"][::7]
        batches = [sample_tables(view.struct, random_streams(0), WORLDS) for view in in_play]
        sparse = partial(play_choices, choose=PlayoutPolicy(policy).act_batch, only_wins=True)
        rates = race(
            partial(for_each, sparse, batches), partial(for_each, partial(play_out, bot=policy), batches)
        )
        yield rate_row(f"A search's playouts by `{name}`", rates[0], "Every move by its ONNX file", rates[1])
