"""The environments' throughput. A turn of any race takes about a tenth of a second."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from benchmarks import openspiel, workloads
from benchmarks.table import Row, rate_row
from benchmarks.timing import race
from benchmarks.workloads import BatchLoop

TABLES = 4096


def aec(options: Namespace) -> Iterator[Row]:
    ours, theirs = race(workloads.aec_loop(600), openspiel.rl_environment_loop(100))
    yield rate_row("AEC loop, decisions", ours, "OpenSpiel `rl_environment`", theirs, 4)


def batch(options: Namespace) -> Iterator[Row]:
    floats, compact, tournament, theirs = race(
        BatchLoop(TABLES, 10),
        BatchLoop(TABLES, 10, "uint8"),
        BatchLoop(TABLES, 10, "uint8", ruleset="tournament"),
        openspiel.observation_loop(1500),
    )
    peer = "OpenSpiel `set_from` and mask"
    yield rate_row(f"`BatchEnv`, {TABLES:,} tables, float32, decisions", floats, peer, theirs, 15)
    yield rate_row(f"`BatchEnv`, {TABLES:,} tables, uint8, decisions", compact, peer, theirs, 60)
    yield rate_row(
        f"`BatchEnv`, {TABLES:,} tables, uint8, tournament decisions", tournament, peer, theirs, 25
    )


def playouts(options: Namespace) -> Iterator[Row]:
    ours, theirs = race(workloads.playouts(100_000), openspiel.rollouts(8000))
    yield rate_row("Random playouts, moves", ours, "OpenSpiel `RandomRolloutEvaluator`", theirs, 10)


def threads(options: Namespace) -> Iterator[Row]:
    for tables, rounds, target in ((TABLES, 8, None), (32_768, 1, 1.7)):
        for dtype in ("float32", "uint8"):
            two, one = BatchLoop(tables, rounds, dtype, threads=2), BatchLoop(tables, rounds, dtype)
            apart = workloads.side_by_side(*(BatchLoop(tables // 2, rounds, dtype) for _ in range(2)))
            with two.batch:
                ours, theirs, limit = race(two, one, apart)
            # Equal finished rounds mean equal deals and equal play.
            results = ([*loop.step, loop.batch.tables.last_rounds] for loop in (two, one))
            is_equal = all(map(np.array_equal, *results))
            peer = f"1 thread, {'equal' if is_equal else 'DIFFERENT'} results"
            row = rate_row(f"2 threads, {tables:,} tables, {dtype}", ours, peer, theirs, target)
            yield row._replace(is_met=row.is_met and is_equal)
            if target:
                yield rate_row(f"2 separate batches of half that size, {dtype}", limit, "1 thread", theirs)


def floor(options: Namespace) -> Iterator[Row]:
    for dtype in ("float32", "uint8"):
        loop = BatchLoop(TABLES, 8, dtype)
        ours, limit = race(loop, workloads.writing_alone(loop, 500))
        yield rate_row(f"`BatchEnv`, {TABLES:,} tables, {dtype}", ours, "Only writing its arrays", limit)
