"""What each choice in the recipe of `ppo` is worth: runs of equal time from scratch, each with one change."""

import argparse
import statistics
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from multiprocessing import get_context
from typing import Any

import torch

from skat_env.evaluation import evaluate_deals
from skat_training.config import Config, load_config
from skat_training.machine.device import tuned
from skat_training.machine.distributed import Team
from skat_training.ppo.league import ActorBot
from skat_training.ppo.trainer import Trainer
from skat_training.run.checkpoint import Checkpoint

TUNING_SEED = 5  # The model card's deals have another.
_CHOICES = ("update_share", "points_reward", "gae_lambda", "league_share", "snapshot_share")
_LAYERS = ("frame_layers", "option_layers", "critic_layers")


def _settings(name: str, keys: tuple[str, ...]) -> dict[str, Any]:
    return load_config(name).model_dump(include=set(keys))


CHANGES: dict[str, dict[str, Any]] = {
    "none": {},
    "all decisions in the update": {"update_share": 1.0},
    "Adam": {"optimizer": "adam", "learning_rate": 2e-3},
    "no league": {"league_share": 0.0},
    "no contract balance": {"contract_balance": 0.0},
    "no reward for points": {"points_reward": 0.0},
    "lambda of 0.95": {"gae_lambda": 0.95},
    "layers of ppo-base": _settings("ppo-base", _LAYERS),
    "layers of ppo": _settings("ppo", _LAYERS),
}


def config_for(changes: Mapping[str, Any], seed: int, minutes: float) -> Config:
    """The choices are those of `ppo`. The sizes and rates are the defaults, which suit a short run."""
    length = {"schedule": "minutes", "max_minutes": minutes, "iterations": 10**6}
    return Config(seed=seed).changed(_settings("ppo", _CHOICES) | length | dict(changes))


def trained(config: Config) -> ActorBot:
    trainer = Trainer(Checkpoint(config), torch.device("cpu"), Team())
    while not trainer.is_finished:
        trainer.iterate()
    return ActorBot(trainer.learner.actor, trainer.device)


def edges(seed: int, minutes: float, deals: int) -> list[tuple[float, float]]:
    """For each change, its edge over `heuristic` and over the unchanged run."""
    with tuned(torch.device("cpu"), threads=1):
        # Loads the kernels, so that no timed run does.
        trained(config_for({"snapshots": 0}, seed, minutes=1e-3))
        bots = [trained(config_for(changes, seed, minutes)) for changes in CHANGES.values()]
        return [
            (
                evaluate_deals(bot, "heuristic", deals, TUNING_SEED).edge,
                evaluate_deals(bot, bots[0], deals, TUNING_SEED).edge,
            )
            for bot in bots
        ]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1.0, help="of one core, for each run")
    parser.add_argument("--seeds", type=int, default=2, help="each takes a core")
    parser.add_argument("--deals", type=int, default=5000)
    options = parser.parse_args(arguments)
    if not (0 < options.minutes <= 10**6 and options.seeds > 0 and options.deals > 0):
        parser.error("--minutes, --seeds and --deals must be above 0")
    with ProcessPoolExecutor(options.seeds, get_context("spawn")) as pool:
        by_seed = list(pool.map(edges, range(options.seeds), repeat(options.minutes), repeat(options.deals)))

    print("| Change | Edge over `heuristic` | Edge over the unchanged run |\n|---|---|---|")
    for name, *results in zip(CHANGES, *by_seed, strict=True):
        cells = (
            f"{statistics.mean(column):+.1f} ({', '.join(f'{edge:+.1f}' for edge in column)})"
            for column in zip(*results, strict=True)
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
