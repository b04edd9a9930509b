"""Cost and memory as a batch grows, and as a run goes on."""

import tracemalloc
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.table import Row
from benchmarks.timing import race
from benchmarks.workloads import BatchLoop

SIZES = (1000, 10_000, 100_000)
FLAT = 1.5
"""How much dearer a table may be in a large batch, which no longer fits in the processor's cache."""
LONG_RUN_ROUNDS = 1000
NO_GROWTH_BYTES = 1_000_000


def sizes(options: Namespace) -> Iterator[Row]:
    for dtype in ("float32", "uint8"):
        rates = race(*(BatchLoop(size, max(1, 30_000 // size), dtype) for size in SIZES), repeats=7)
        yield flat_row(f"Time for each table and step, {dtype}", SIZES, [1e9 / rate for rate in rates], "ns")
        yield flat_row(
            f"Memory for each table, {dtype}", SIZES, [_bytes_each(size, dtype) for size in SIZES], "B"
        )


def long_run(options: Namespace) -> Iterator[Row]:
    loop = BatchLoop(4096, 1)
    loop()
    before = resident_bytes()
    decisions = sum(loop() for _ in range(LONG_RUN_ROUNDS))
    growth = resident_bytes() - before
    yield Row(
        f"Growth of resident memory over {decisions / 1e6:.0f}M decisions",
        f"{growth / 1e6:+.2f} MB",
        target=f"≤ {NO_GROWTH_BYTES / 1e6:g} MB",
        is_met=growth <= NO_GROWTH_BYTES,
    )


def flat_row(work: str, counts: Sequence[int], costs: Sequence[float], unit: str) -> Row:
    smallest, *larger = (f"{cost:,.0f}" for cost in costs)
    ratio = max(costs[1:]) / costs[0]
    return Row(
        f"{work}, at {' / '.join(f'{size:,}' for size in counts[1:])} tables",
        f"{' / '.join(larger)} {unit}",
        f"{counts[0]:,} tables",
        f"{smallest} {unit}",
        f"{ratio:.2f}×",
        f"≤ {FLAT:g}×",
        ratio <= FLAT,
    )


def _bytes_each(tables: int, dtype: str) -> float:
    """The peak of all allocations, NumPy's included, from construction to the end of a round."""
    tracemalloc.start()
    try:
        BatchLoop(tables, 1, dtype)()
        return tracemalloc.get_traced_memory()[1] / tables
    finally:
        tracemalloc.stop()


def resident_bytes(measure: str = "VmRSS") -> int:
    """Linux only. `VmHWM` is the peak."""
    return 1024 * int(Path("/proc/self/status").read_text().partition(f"{measure}:")[2].split()[0])
