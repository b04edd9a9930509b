"""What each choice in the default config is worth: runs of equal time from scratch, each with one change."""

import argparse
import tempfile
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from skat_env.evaluation import compare_runs
from skat_env.evaluation.statistics import Estimate
from skat_training import train
from skat_training.config import Config, load_config

TUNING_SEED = 5  # The model card's deals have another.
_QUIET = {"processes": 1, "checkpoint_every": 10**6, "eval_every": 0, "final_eval_deals": 0}

CHANGES: dict[str, dict[str, Any]] = {
    "None": {},
    "No action values": {"action_values": False, "gae_lambda": 0.75},
    "`update_share = 1`": {"update_share": 1.0},
    "`critic_share = 0`": {"critic_share": 0.0},
    "`decided_share = 1`": {"decided_share": 1.0},
    "`order_features = true`": {"order_features": True},
    "Adam": {"optimizer": "adam", "learning_rate": 3e-3},
    "Layers twice as wide": {
        "frame_layers": [192, 128],
        "option_layers": [96, 64],
        "critic_layers": [256, 128],
    },
}


def config_for(changes: Mapping[str, Any], seed: int, minutes: float) -> Config:
    length = {"schedule": "minutes", "max_minutes": minutes}
    return load_config("default", {"seed": seed, **_QUIET, **length, **changes})


def _train(config: Config, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as trial:  # This loads the kernels, so that the timed run does not.
        train(config, trial, device="cpu", changes={"iterations": 1})
    train(config, folder, device="cpu")


def _with_interval(estimate: Estimate | None) -> str:
    return f"{estimate.value:+.1f} ({estimate.interval(1)})" if estimate else ""


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.recipe", description=__doc__)
    parser.add_argument("--minutes", type=float, default=1.0, help="of one core, for each run")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--deals", type=int, default=10_000)
    parser.add_argument("--against", default="ppo", help="a bot that the runs never meet")
    parser.add_argument("--workers", type=int, default=2, help="each takes a core")
    options = parser.parse_args(arguments)
    if not (0 < options.minutes <= 10**6 and min(options.seeds, options.deals, options.workers) > 0):
        parser.error("--minutes, --seeds, --deals and --workers must be above 0")
    with tempfile.TemporaryDirectory() as folder:
        groups = {Path(folder, str(index)): changes for index, changes in enumerate(CHANGES.values())}
        runs = [  # Seed by seed, so that a slow spell of the machine hits all changes alike.
            (config_for(groups[group], seed, options.minutes), group / f"seed-{seed}")
            for seed, group in product(range(options.seeds), groups)
        ]
        with ProcessPoolExecutor(options.workers, get_context("spawn")) as pool:
            [*pool.map(_train, *zip(*runs, strict=True))]
        comparison = compare_runs([*groups], options.against, options.deals, TUNING_SEED, options.workers)

    print(f"| Change | Edge over `{options.against}` | Against no change |\n|---|---|---|")
    for name, row in zip(CHANGES, comparison.rows, strict=True):
        print(f"| {name} | {_with_interval(row.edge)} | {_with_interval(row.difference)} |")


if __name__ == "__main__":
    main()
