"""Short runs of the benchmarks that are also scripts, with options of their own."""

import statistics
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.table import Row
from benchmarks.timing import race
from skat_env.errors import SkatError

SOLVER_DEALS, ENDGAME_TRICKS = 100, 6
SERVED_TABLES, SERVED_SECONDS, PAUSE_SECONDS = 200, 10, 0.75


def solver(options: Namespace) -> Iterator[Row]:
    from benchmarks.plain_search import plain_values
    from benchmarks.solver import measure, random_endgames, random_positions, solver_values

    positions = random_positions(SOLVER_DEALS)
    measure(positions[0])  # Loads the kernels.
    _, nodes, milliseconds = zip(*map(measure, positions), strict=True)
    yield Row(
        f"Solving a full deal, mean of {SOLVER_DEALS} random ones",
        f"{statistics.mean(milliseconds):.1f} ms of CPU, {statistics.mean(nodes):,.0f} nodes",
    )

    tables = random_endgames(SOLVER_DEALS, ENDGAME_TRICKS)
    if (solver_values(tables) != plain_values(tables)).any():
        raise SkatError("the solver and plain alpha-beta disagree")
    ours, theirs = race(lambda: len(solver_values(tables)), lambda: len(plain_values(tables)), repeats=5)
    yield Row(
        f"Solving the last {ENDGAME_TRICKS} tricks, mean of {SOLVER_DEALS} random deals",
        f"{1000 / ours:.3g} ms",
        "Plain alpha-beta, equal values",
        f"{1000 / theirs:.3g} ms",
        f"{ours / theirs:.3g}×",
    )


def serve(options: Namespace) -> Iterator[Row]:
    from benchmarks.serve import measure, running_server

    try:
        with running_server("ppo", SERVED_TABLES) as port:
            result = measure(port, SERVED_TABLES, SERVED_SECONDS, PAUSE_SECONDS)
    except SystemExit as stop:  # The script's way to fail must not end the other parts.
        raise OSError(stop.code) from None
    latency, errors = result["milliseconds"].get("all"), sum(result["errors"].values())
    yield Row(
        f"`skat serve`, {SERVED_TABLES} tables against `ppo`, median / 95th percentile",
        f"{latency['p50']} / {latency['p95']} ms, {errors} errors" if latency else f"{errors} errors",
        target="no errors",
        is_met=not errors,
    )
