"""Play a bot against two of XSkat in tournament Skat, each deal from all three seats, and print its edge.

The engine checks every game, and a disagreement with XSkat ends the run with the exit status 2.
"""

import argparse
import contextlib
import functools
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
from rich.console import Console
from rich.progress import track

from benchmarks.xskat.program import SEATS, find_programs, running
from benchmarks.xskat.referee import Played, play_game
from skat_env import Bot, Game, SkatError, load_bot
from skat_env.bots.loading import spec_name
from skat_env.evaluation.statistics import estimate_points
from skat_env.game import find_ruleset
from skat_env.records import RecordWriter, record_line

MAX_DEALS, MAX_WORKERS = 100_000, 256
BATCH = 10
"""The bot is loaded and seeded anew for each batch of deals, so no result depends on who plays it."""
_CARDS, _XSKAT, _BOT = range(3)  # What a seed is for.


def play_deals(spec: str, deals: int, seed: int, workers: int = 1) -> Generator[list[Played], None, None]:
    """Yield each deal's three games, in order. Close the generator to end its workers."""
    batches = [range(first, min(first + BATCH, deals)) for first in range(0, deals, BATCH)]
    play = functools.partial(_play_batch, spec, seed)
    if (workers := min(workers, len(batches))) == 1:
        for batch in batches:
            yield from play(batch)
        return
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent) as pool:
        try:
            # Workers inherit this mask, so only this process sees a Ctrl-C.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                futures = [pool.submit(play, batch) for batch in batches]
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            while futures:
                yield from futures.pop(0).result()
        except BrokenProcessPool:
            raise SkatError("a worker process died; if the bot crashed it, try --workers 1") from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()  # The pool would wait for it, and its bot may hang.
            raise


def _end_with_parent() -> None:
    def wait_and_end() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=wait_and_end, daemon=True).start()


def _play_batch(spec: str, seed: int, deals: range) -> list[list[Played]]:
    with contextlib.redirect_stdout(sys.stderr):  # What a bot prints must not end up among the results.
        bot = load_bot(spec, _seed_for(seed, _BOT, deals.start))
        return [_play_deal(bot, seed, deal) for deal in deals]


def _play_deal(bot: Bot, seed: int, deal: int) -> list[Played]:
    start = Game.deal(_seed_for(seed, _CARDS, deal), leader=0, ruleset="tournament")
    try:
        with running(start.dealt, _seed_for(seed, _XSKAT, deal)) as xskat:
            return [play_game(xskat, bot, start, seat) for seat in SEATS]
    except SkatError as error:
        raise SkatError(f"deal {deal}: {error}; these are its cards:\n{record_line(start)}") from None


def _seed_for(seed: int, purpose: int, deal: int) -> int:
    """31 bits, as XSkat's seed is a time."""
    return int(np.random.SeedSequence(seed, spawn_key=(purpose, deal)).generate_state(1)[0]) >> 1


class Tally:
    """A deal's three games share their cards, so they are one sample."""

    def __init__(self) -> None:
        self.points: list[float] = []
        self.xskat_points: list[float] = []
        self.declared = self.won = self.jumps = self.valued_otherwise = 0

    def add(self, games: Sequence[Played]) -> None:
        own = sum(played.game.scores[played.seat] for played in games)
        total = sum(sum(played.game.scores) for played in games)
        self.points.append(own / len(games))
        self.xskat_points.append((total - own) / 2 / len(games))
        for game, seat, jumps, is_valued_otherwise in games:
            self.declared += game.declarer == seat
            self.won += game.declarer == seat and bool(game.declarer_won)
            self.jumps += jumps
            self.valued_otherwise += is_valued_otherwise

    def report(self, name: str, seed: int) -> str:
        edges = np.subtract(self.points, self.xskat_points)
        own, theirs = np.mean(self.points), np.mean(self.xskat_points)
        deals, edge = len(edges), estimate_points(edges)
        lines = [
            f"{name} against two of XSkat, from all three seats. Deals: {deals:,}. Seed: {seed}.",
            f"Tournament points a deal: {own:.1f}, and XSkat {theirs:.1f}",
            f"Edge: {edge.value:+.1f} (95% interval {edge.interval(1)})",
            f"It declared {self.declared:,} of {deals * len(SEATS):,} games, and won {self.won:,} of those.",
        ]
        if self.jumps:
            lines.append(f"Jumps that became plain bids, as XSkat has no jump: {self.jumps:,}")
        if self.valued_otherwise:
            lines.append(
                "Games with schneider announced and no trick taken, which XSkat values one level higher "
                f"than we do: {self.valued_otherwise:,}"
            )
        return "\n".join(lines)


def _check_bot(spec: str) -> None:
    bot = load_bot(spec, 0)
    if bot.cheats:
        raise SkatError(f"{spec} sees all cards, but here a bot gets only its view")
    if bot.rulesets is not None and find_ruleset("tournament").name not in bot.rulesets:
        raise SkatError(f"{spec} does not play tournament Skat")


def _whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        with contextlib.suppress(ValueError):
            if lowest <= int(text) <= highest:
                return int(text)
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {lowest} to {highest}")

    return parse


def _parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks xskat", description=__doc__)
    parser.add_argument("bot", metavar="BOT", help="any bot that skat eval takes")
    parser.add_argument("--deals", type=_whole_number(1, MAX_DEALS), default=1000, help="by default 1000")
    parser.add_argument("--seed", type=_whole_number(0, 2**64 - 1), default=0, help="by default 0")
    parser.add_argument("--workers", type=_whole_number(1, MAX_WORKERS), help="by default one for each core")
    parser.add_argument("--record", metavar="FILE", help="add the games to this record file")
    return parser.parse_args(arguments)


def _run(options: argparse.Namespace) -> Tally:
    find_programs()
    _check_bot(options.bot)
    writer = None if options.record is None else RecordWriter(options.record)
    workers = options.workers or min(len(os.sched_getaffinity(0)), MAX_WORKERS)
    tally, console, name = Tally(), Console(stderr=True), spec_name(options.bot)
    with contextlib.closing(play_deals(options.bot, options.deals, options.seed, workers)) as deals:
        shown = track(
            deals, "deals", options.deals, console=console, transient=True, disable=not console.is_terminal
        )
        for deal, games in enumerate(shown):
            tally.add(games)
            if writer:
                for played in games:
                    players = [name if seat == played.seat else "XSkat" for seat in sorted(SEATS)]
                    writer.write(played.game, players=players, seed=options.seed, deal=deal)
    return tally


def main(arguments: list[str]) -> int:
    options = _parse_options(arguments)
    try:
        print(_run(options).report(spec_name(options.bot), options.seed))
    except (SkatError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
