"""From a number of deals to batches, and from their outcomes back to one."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from skat_env.engine.chance import Streams
from skat_env.evaluation.batches import Batch, BatchResult, Seating
from skat_env.evaluation.players import Player
from skat_env.game.seeds import derive_seed, random_streams
from skat_env.game.settings import SINGLE_ROUND, MatchLength
from skat_env.records import RecordWriter

File: TypeAlias = str | os.PathLike[str]

BOT, OPPONENT, PARTNER = range(3)
DUPLICATE: tuple[Seating, ...] = ((BOT, OPPONENT, OPPONENT), (OPPONENT, BOT, BOT))
WITH_SELF_PLAY: tuple[Seating, ...] = (*DUPLICATE, (OPPONENT, OPPONENT, OPPONENT))
EACH_SEAT: tuple[Seating, ...] = (
    (BOT, OPPONENT, OPPONENT),
    (OPPONENT, BOT, OPPONENT),
    (OPPONENT, OPPONENT, BOT),
)
WITH_PARTNER: tuple[Seating, ...] = (
    (OPPONENT, BOT, PARTNER),
    (OPPONENT, PARTNER, BOT),
    (OPPONENT, PARTNER, PARTNER),
)

_ROUNDS_IN_A_MATCH = 8


def deal_streams(seed: int, count: int, length: MatchLength = SINGLE_ROUND) -> Streams:
    """Deal `i` has the same cards for a seed, whatever the count and the bots."""
    return random_streams(
        derive_seed(seed, "evaluation", "deals" if length == SINGLE_ROUND else "matches"), count
    )


def split(players: Sequence[Player], whole: Batch) -> list[Batch]:
    """Cut a job into batches of the size that its slowest kind of bot wants."""
    size = min(players[index].deals_per_batch for index in whole.cast)
    if whole.length != SINGLE_ROUND:
        size = max(1, size // _ROUNDS_IN_A_MATCH)
    return [
        whole._replace(
            first_deal=start,
            streams=whole.streams[start : start + size],
            starts=None if whole.starts is None else whole.starts[start : start + size],
        )
        for start in range(0, len(whole.streams), size)
    ]


def join(
    outcomes: Iterable[BatchResult], advance: Callable[[int], None], writer: RecordWriter | None = None
) -> BatchResult:
    """Make one outcome of many. As each arrives, `advance` gets its deals and `writer` its records."""
    parts = []
    for outcome in outcomes:
        parts.append((outcome.rounds, outcome.win_shares, outcome.scores))
        if writer is not None:
            writer.write_lines(outcome.records)
        advance(len(outcome.win_shares))
    rounds, win_shares, scores = (np.concatenate(column) for column in zip(*parts, strict=True))
    return BatchResult(rounds, win_shares, scores, records=[])


@contextlib.contextmanager
def progress_bar(shown: bool, unit: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves a bar on standard error."""
    if not shown:
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), unit, progress.TimeElapsedColumn())
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=4,
        speed_estimate_period=300,
    ) as bar:
        task = bar.add_task(unit, total=total)
        yield lambda count: bar.advance(task, count)
