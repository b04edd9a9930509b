"""Short runs of the benchmarks that are also scripts, with options of their own."""

import statistics
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.table import Row

SOLVER_DEALS = 100
SERVED_TABLES, SERVED_SECONDS, PAUSE_SECONDS = 200, 10, 0.75


def solver(options: Namespace) -> Iterator[Row]:
    from benchmarks.solver import measure, random_positions

    positions = random_positions(SOLVER_DEALS)
    measure(positions[0])  # Loads the kernels.
    _, nodes, milliseconds = zip(*map(measure, positions), strict=True)
    yield Row(
        f"Solving a full deal, mean of {SOLVER_DEALS} random ones",
        f"{statistics.mean(milliseconds):.1f} ms of CPU, {statistics.mean(nodes):,.0f} nodes",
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
