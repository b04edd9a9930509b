"""A whole run: starting, the loop, saving and stopping."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch

from skat_env.errors import SkatError
from skat_env.evaluation import evaluate_deals, evaluate_matches
from skat_training.config import Config
from skat_training.errors import TrainingError
from skat_training.machine.device import pick_device, tuned
from skat_training.machine.distributed import join_team, launched_rank, launched_size
from skat_training.machine.signals import noting_signals
from skat_training.ppo.league import ActorBot
from skat_training.ppo.trainer import Trainer
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import RunFolder
from skat_training.run.monitor import monitoring
from skat_training.run.starting import fresh_start, resumed_start

BASELINES = ("random", "heuristic")
_MONITOR_SEED = 2**32  # The curves' deals, apart from any that a user is likely to evaluate on.


class RunResult(NamedTuple):
    checkpoint: Checkpoint
    is_finished: bool
    """False if a signal stopped the run."""


def train(config: Config, out: str | Path, *, device: str = "auto", overwrite: bool = False) -> RunResult:
    """Start a run in the folder `out`."""
    folder, target = RunFolder(Path(out)), pick_device(device, launched_rank("LOCAL_RANK"))
    config.check_team_size(launched_size() or config.processes)
    start = fresh_start(config)
    folder.refuse_inside([config.init_from, *(config.league_bots if config.league_share else ())])
    with folder.locked():
        if folder.own_files() and not overwrite:
            raise SkatError(f"{out} already holds a run; add --resume or --overwrite, or use another --out")
        folder.begin(config)
        return _lead(folder, start, target)


def resume(out: str | Path, changes: Mapping[str, Any] | None = None, *, device: str = "auto") -> RunResult:
    """Go on with the run in the folder `out`."""
    folder, target = RunFolder(Path(out)), pick_device(device, launched_rank("LOCAL_RANK"))
    if not folder.checkpoint.exists():
        folder.stored_config()  # Refuses a folder without a run, before locking creates it.
    with folder.locked():
        start = resumed_start(folder, changes or {})
        start.config.check_team_size(launched_size() or start.config.processes)
        folder.note_changes(start)
        return _lead(folder, start, target)


def follow(device: str) -> None:
    """Be a rank other than 0: take the settings and the state from the leader, and write nothing."""
    target = pick_device(device, launched_rank("LOCAL_RANK"))
    with join_team(target) as team, noting_signals() as is_signalled:
        start = Checkpoint.from_bytes(team.leaders_bytes(), "the leader's state")
        with tuned(target, start.config.threads):
            trainer = Trainer(start, target, team)
            while not trainer.is_finished and not trainer.is_stopping:
                trainer.iterate(is_signalled)


def _lead(folder: RunFolder, start: Checkpoint, target: torch.device) -> RunResult:
    config, saved = start.config, start.iteration
    # Processes of our own making suit CPU cores. On GPUs, torchrun says how many there are.
    processes = config.processes if target.type == "cpu" else 1
    try:
        with (
            join_team(target, processes) as team,
            noting_signals() as is_signalled,
            tuned(target, config.threads),
        ):
            team.leaders_bytes(start.to_bytes())
            trainer = Trainer(start, target, team)
            print(
                f"Training in {folder.path} on {target.type} with {team.size} process(es).", file=sys.stderr
            )
            with monitoring(trainer, folder.tensorboard) as monitor:
                while not trainer.is_finished and not trainer.is_stopping:
                    metrics = trainer.iterate(is_signalled)
                    is_due = config.eval_every and trainer.iteration % config.eval_every == 0
                    if is_due and not trainer.is_stopping:
                        metrics |= _strength(trainer)
                    monitor.log(metrics)
                    if trainer.iteration % config.checkpoint_every == 0:
                        folder.save(trainer.checkpoint())
                        saved = trainer.iteration
            if saved != trainer.iteration or not folder.policy.exists():
                folder.save(trainer.checkpoint())
    except (TrainingError, OSError, MemoryError, torch.OutOfMemoryError) as error:
        kept = f"The checkpoint of iteration {saved} is intact" if saved else "There is no checkpoint yet"
        raise TrainingError(
            f"training stopped: {_cause(error)}.\n{kept}; --resume goes on from there."
        ) from error
    return RunResult(trainer.checkpoint(), trainer.is_finished)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'a write failed'}: {error.strerror}"
    if isinstance(error, TrainingError):
        return str(error)
    return "out of memory; a new run needs fewer tables or more minibatches"


def _strength(trainer: Trainer[Checkpoint]) -> dict[str, float]:
    bot, config = ActorBot(trainer.learner.actor, trainer.device), trainer.config
    metrics = {
        f"edge/{name}": evaluate_deals(bot, name, config.eval_deals, _MONITOR_SEED).edge for name in BASELINES
    }
    if config.mode == "match":
        length: dict[str, Any] = {"target": config.target, "max_rounds": config.max_rounds}
        result = evaluate_matches(bot, "heuristic", 1 + config.eval_deals // 8, _MONITOR_SEED, **length)
        metrics["match_win_rate/heuristic"] = result.match_win_rate
    return metrics
