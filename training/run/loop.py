"""The loop of a run: iterating, logging, saving and stopping."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import torch

from skat_env.errors import SkatError, printable
from skat_training.config import Config
from skat_training.config.defaults import UNLIMITED_ITERATIONS
from skat_training.config.settings import typed_keys
from skat_training.config.trust import code_in, runs_code
from skat_training.errors import TrainingError, causes
from skat_training.export import Exporter
from skat_training.machine.device import pick_device, tuned
from skat_training.machine.distributed import join_team
from skat_training.machine.launch import launched_rank, launched_size
from skat_training.machine.signals import noting_signals
from skat_training.ppo.auxiliary import ExtraLoss
from skat_training.ppo.league import ActorBot
from skat_training.ppo.trainer import Trainer
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import RunFolder
from skat_training.run.monitor import monitoring
from skat_training.run.sharing import naming_the_rank, receive_start, send_start
from skat_training.run.strength import Strength, closing_strength, periodic_strength

STOP_NOTICE = "Stopping once the work in hand is saved. Another Ctrl-C does not wait for it."

Callback: TypeAlias = Callable[[Trainer[Checkpoint], dict[str, float]], object]


class RunResult(NamedTuple):
    checkpoint: Checkpoint
    is_finished: bool
    """False if a signal or a callback stopped the run."""
    strength: Strength | None = None
    """The last evaluation: the closing one, unless there was none. Only rank 0 has it."""

    @property
    def edges(self) -> dict[str, float]:
        """The last evaluation's edge over each of `eval_against`."""
        return {name: each.edge for name, each in self.strength.deals.items()} if self.strength else {}


def follow(device: torch.device | str, extra_loss: ExtraLoss | None = None) -> RunResult:
    """Be a rank other than 0: take the settings and the state from the leader, and write nothing."""
    target = pick_device(device, launched_rank("LOCAL_RANK"))
    with join_team(target) as team, noting_signals() as is_signalled, naming_the_rank(team):
        start, bots = receive_start(team)
        with tuned(target, start.config.threads):
            trainer = Trainer(start, target, team, extra_loss, bots)
            for _ in _iterations(trainer, is_signalled):
                pass
    return RunResult(trainer.checkpoint(), trainer.is_finished)


class Leader:
    """Rank 0, which alone writes the run's files."""

    def __init__(
        self,
        folder: RunFolder,
        device: torch.device | str,
        callback: Callback | None,
        extra_loss: ExtraLoss | None,
    ) -> None:
        self.folder, self.extra_loss = folder, extra_loss
        self.target, self._callback = pick_device(device, launched_rank("LOCAL_RANK")), callback
        self._trainer: Trainer[Checkpoint] | None = None
        """Once the folder is its own."""
        self._strength: Strength | None = None

    def with_team(self, config: Config, chosen: Mapping[str, Any], changes: Mapping[str, Any]) -> Config:
        """Check the number of processes. By default it is 1 for code that other processes cannot import."""
        if self.extra_loss and config.extra_loss:
            raise SkatError(f"the config names the extra_loss {config.extra_loss}, so pass none beside it")
        size = launched_size() or self._processes(config)
        if "processes" in typed_keys(changes) and config.processes not in (1, size):
            reason = f"torchrun has started {size}" if launched_size() else "on GPUs, torchrun starts them"
            raise SkatError(f"processes = {config.processes} would have no effect: {reason}")
        unreachable = sorted(spec for spec in code_in(config) if spec.startswith("__main__:"))
        if (unreachable or self.extra_loss) and size > 1 and not launched_size():
            if "processes" not in chosen:
                return config.changed({"processes": 1})
            raise SkatError(
                f"with processes = {config.processes}, the others cannot reach "
                f"{[*unreachable, 'extra_loss'][0]} in this script or notebook; "
                "set processes to 1, or start a script with torchrun"
                + (", or move it to a module" if unreachable else "")
            )
        config.check_team_size(size)
        return config

    def lead(
        self, start: Checkpoint, exporter: Exporter, begin: Callable[[], None] | None = None
    ) -> RunResult:
        """Train in the locked folder. For a new run, `begin` clears it."""
        config, folder = start.config, self.folder
        self._exporter, self._saved = exporter, start.iteration
        # An earlier run goes only when the new one has shown that it fits in memory and works.
        self._keeps_earlier_run = begin is not None and folder.holds_run()
        if begin and not self._keeps_earlier_run:
            begin()
        with (
            tuned(self.target, config.threads),
            self._saving_what_is_left(),
            join_team(self.target, self._processes(config), self._what_is_kept) as team,
            noting_signals(STOP_NOTICE, may_hang=any(map(runs_code, config.bots))) as is_signalled,
        ):
            send_start(team, start)
            trainer = Trainer(start, self.target, team, self.extra_loss)
            place = printable(str(folder.path))
            print(f"Training in {place} on {self.target.type} with {team.size} process(es).", file=sys.stderr)
            iterations = _iterations(trainer, is_signalled)
            if begin and self._keeps_earlier_run:
                iterations = chain([*islice(iterations, 1)], iterations)
                self._keeps_earlier_run = False
                begin()
            self._trainer = trainer
            self._log_and_save(trainer, iterations, is_signalled)
        with suppress(OSError):
            _print_ending(trainer, folder)
        if trainer.is_finished and config.final_eval_deals:
            self._strength = closing_strength(folder.path, config)
        return RunResult(trainer.checkpoint(), trainer.is_finished, self._strength)

    def _processes(self, config: Config) -> int:
        """Processes of our own making suit CPU cores. On GPUs, torchrun says how many there are."""
        return config.processes if self.target.type == "cpu" else 1

    def _log_and_save(
        self,
        trainer: Trainer[Checkpoint],
        iterations: Iterator[dict[str, float]],
        is_signalled: Callable[[], bool],
    ) -> None:
        config, folder = trainer.config, self.folder
        with monitoring(trainer, folder.anchor / folder.tensorboard.name) as monitor:
            for metrics in iterations:
                is_due = config.eval_every and trainer.iteration % config.eval_every == 0
                if is_due and not trainer.is_stopping and not is_signalled():
                    bot = ActorBot(trainer.policy, trainer.device, config.episode_length)
                    self._strength = periodic_strength(bot, config)
                    metrics |= self._strength.metrics
                if self._callback:
                    self._callback(trainer, metrics)
                folder.tensorboard.mkdir(exist_ok=True)  # People clear old curves away during a run.
                monitor.log(metrics)
                if trainer.iteration % config.checkpoint_every == 0:
                    self._save(trainer)
        if self._saved != trainer.iteration or not folder.policy.exists():
            self._save(trainer)

    def _save(self, trainer: Trainer[Checkpoint]) -> None:
        checkpoint = trainer.checkpoint()
        try:
            policy = self._exporter.policy_bytes(checkpoint, trainer.actor)
        except SkatError:
            self.folder.save(checkpoint, None)  # A refused export must not cost the weights.
            self._saved = trainer.iteration
            raise
        self.folder.save(checkpoint, policy)
        self._saved = trainer.iteration

    @contextmanager
    def _saving_what_is_left(self) -> Iterator[None]:
        """After any failure, save the last whole iteration if possible, and say where the run stands."""
        try:
            yield
        except BaseException as error:
            trainer = self._trainer
            is_sound = not isinstance(error, TrainingError)
            if is_sound and trainer and trainer.is_whole and trainer.iteration != self._saved:
                with suppress(OSError, SkatError):
                    self._save(trainer)
            if cause := failure_cause(error):
                raise TrainingError(f"training stopped: {cause}. {self._what_is_kept()}") from error
            with suppress(OSError):
                print(self._what_is_kept(), file=sys.stderr)
            raise

    def _what_is_kept(self) -> str:
        if self._keeps_earlier_run:
            return "The earlier run is as it was."
        kept = (
            f"The checkpoint of iteration {self._saved} is intact"
            if self._saved
            else "There is no checkpoint yet"
        )
        return f"{kept}; --resume goes on from there."


def failure_cause(error: BaseException) -> str | None:
    """In a user's words, unless the error is a bug or an interrupt."""
    # For the CPU's memory, torch raises a plain RuntimeError.
    for each in causes(error):
        if isinstance(each, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(each):
            return "out of memory; a new run needs fewer tables, more minibatches or smaller networks"
    if isinstance(error, OSError):
        return f"{error.filename or 'a write failed'}: {error.strerror}"
    return str(error) if isinstance(error, SkatError) else None


def _iterations(trainer: Trainer[Checkpoint], is_signalled: Callable[[], bool]) -> Iterator[dict[str, float]]:
    while not trainer.is_finished and not trainer.is_stopping:
        yield trainer.iterate(is_signalled)


def _print_ending(trainer: Trainer[Checkpoint], folder: RunFolder) -> None:
    if trainer.is_finished and (notice := _limit_notice(trainer)):
        print(notice, file=sys.stderr)
    if trainer.iteration <= trainer.config.critic_warmup > 0:
        print("The run has not got past critic_warmup, so its actor has learned nothing.", file=sys.stderr)
    if trainer.is_finished:
        policy = printable(str(folder.policy))
        print(f"Finished at {trainer.checkpoint().totals}. The policy is {policy}", file=sys.stderr)


def _limit_notice(trainer: Trainer[Checkpoint]) -> str | None:
    """What to tell the user about the limit that has ended a run, unless that is its own iterations."""
    config, clock = trainer.config, f"time limit of {trainer.config.max_minutes:g} minutes"
    is_timed = config.schedule == "minutes"
    if trainer.iteration >= config.iterations:
        return (
            f"The limit of {config.iterations:,} iterations ended the run before its {clock}."
            if is_timed
            else None
        )
    if config.iterations == UNLIMITED_ITERATIONS:
        return f"The {clock} ended the run."
    return (
        f"The {clock} ended the run after {trainer.iteration:,} of its {config.iterations:,} iterations. "
        f"To go on, resume it with {'a higher max_minutes' if is_timed else '--set max_minutes=0'}."
    )
