"""Nodes and time of the exact solver, each position with an empty table.

python benchmarks/solver.py                   # seeded random deals
python benchmarks/solver.py positions.jsonl   # lines of hands, contract, declarer, leader and value
"""

import argparse
import json
import random
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.many import Ints
from skat_env.engine.state import ACTIONS_PER_ROUND, NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.game import Game
from skat_env.notation import CONTRACT_NAMES, parse_cards
from skat_env.search import Solver


def random_positions(count: int) -> list[dict[str, Any]]:
    """Full deals with the skat left out, through all contracts and leaders."""
    return [
        {
            "hands": Game.deal(seed).dealt.hands,
            "contract": CONTRACT_NAMES[seed % len(CONTRACT_NAMES)],
            "leader": seed % 3,
        }
        for seed in range(count)
    ]


def random_endgames(count: int, tricks: int) -> Structs:
    """The tables of seeded deals, played at random until so many tricks are left."""
    chance, games = random.Random(0), [Game.deal(seed) for seed in range(count)]
    for game in games:
        for _ in range(ACTIONS_PER_ROUND - NUM_SEATS * tricks):
            game.apply(chance.choice(game.legal_actions()))
    return np.concatenate([game.struct for game in games], dtype=games[0].struct.dtype)


def solver_values(tables: Structs) -> Ints:
    """The declarer's final card points at each table, by a new solver."""
    return Solver().clipped_values(tables, 0, TOTAL_POINTS)


def measure(position: dict[str, Any]) -> tuple[int, int, float]:
    """The value, the nodes and the CPU milliseconds."""
    solver = Solver()
    start = time.process_time()
    value = solver.solve_position(
        position["hands"],
        position["contract"],
        declarer=position.get("declarer", 0),
        leader=position.get("leader"),
    )
    return value, solver.nodes, 1000 * (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("positions", nargs="?", type=Path, help="a JSON Lines file of positions")
    parser.add_argument("--deals", type=int, default=300, help="how many random deals, without a file")
    arguments = parser.parse_args()
    try:
        if arguments.positions:
            lines = arguments.positions.read_text(encoding="utf-8-sig").splitlines()
            positions = [json.loads(line) for line in lines if line.strip()]
        else:
            positions = random_positions(arguments.deals)
        measure(random_positions(1)[0])  # Loads the kernels.
        results = [measure(position) for position in positions]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot solve these positions: {type(error).__name__}: {error}")

    by_tricks = defaultdict(list)
    for position, (_, nodes, milliseconds) in zip(positions, results, strict=True):
        by_tricks[len(parse_cards(position["hands"][0]))].append((nodes, milliseconds))
    print("tricks  positions  mean nodes  most nodes  mean ms  median ms")
    for tricks, rows in sorted(by_tricks.items()):
        counts, times = zip(*rows, strict=True)
        print(
            f"{tricks:6} {len(rows):10} {statistics.mean(counts):11,.0f} {max(counts):11,}"
            f" {statistics.mean(times):8.2f} {statistics.median(times):10.2f}"
        )
    checks = [
        row["value"] == found[0] for row, found in zip(positions, results, strict=True) if "value" in row
    ]
    if checks:
        print(f"{sum(checks):,} of {len(checks):,} values match the file")
    raise SystemExit(not all(checks))


if __name__ == "__main__":
    main()
