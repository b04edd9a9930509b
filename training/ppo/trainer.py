"""`Trainer`: one iteration after another. It touches no file."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np
import torch

from skat_env.engine.types import Structs
from skat_env.envs.batch import BatchEnv
from skat_env.game import outcomes
from skat_env.game.seeds import derive_seed
from skat_env.notation import CONTRACT_NAMES
from skat_training.errors import DivergedError
from skat_training.machine.device import Device
from skat_training.machine.distributed import Team
from skat_training.networks import Actor
from skat_training.ppo.league import League
from skat_training.ppo.rollout import play_episodes
from skat_training.ppo.state import TrainerState, Weights
from skat_training.ppo.update import Learner

State = TypeVar("State", bound=TrainerState)


class Trainer(Generic[State]):
    """All processes of a team hold equal trainers, and call `iterate` together."""

    def __init__(self, start: State, target: torch.device, team: Team) -> None:
        self.config = config = start.config
        self.iteration, self.deals = start.iteration, start.deals
        self.seconds, self.cpu_seconds = start.seconds, start.cpu_seconds
        self.is_stopping = False
        self._start = replace(start, actor={}, critic={}, optimizer=[], snapshots=[])
        self.team = team
        self.device = Device(target, config.mixed_precision)
        self.learner = Learner(config, self.device)
        self.league = League(config, self.device)
        self._restore(start)
        self._env = BatchEnv(
            team.share_of(config.tables),
            mode=config.mode,
            reward={"win": config.win_reward, "points": config.points_reward, "score": config.score_reward},
            dtype="uint8",
            target=config.target,
            max_rounds=config.max_rounds,
            reuse_buffers=True,
        )
        self._clocks = _read_clocks()

    @property
    def progress(self) -> float:
        """How far the annealing has come, from 0 to 1."""
        if self.config.schedule == "minutes":
            return min(1, self.seconds / (60 * self.config.max_minutes))
        return self.iteration / self.config.iterations

    @property
    def seconds_left(self) -> float:
        by_iterations = (self.config.iterations - self.iteration) * self.seconds / max(1, self.iteration)
        by_minutes = 60 * self.config.max_minutes - self.seconds if self.config.max_minutes else math.inf
        return max(0, min(by_iterations, by_minutes))

    @property
    def is_finished(self) -> bool:
        return self.iteration >= self.config.iterations or 0 < 60 * self.config.max_minutes <= self.seconds

    def iterate(self, wants_to_stop: Callable[[], bool] = lambda: False) -> dict[str, float]:
        """Play, learn, and return the team's metrics. If any process wants to stop, all get `is_stopping`."""
        config, actor = self.config, self.learner.actor
        generator = np.random.default_rng(
            derive_seed(config.seed, "training", self.iteration, self.team.rank)
        )
        if self.iteration % config.snapshot_every == 0:
            self.league.remember(actor)
        with np.errstate(all="ignore"):  # Divergence is reported once, below.
            rollout = play_episodes(self._env, actor, self.league, self.device, generator)
            train_actor = self.iteration >= config.critic_warmup
            losses = self.learner.update(rollout, self.progress, self.team, generator, train_actor)

        before, self._clocks = self._clocks, _read_clocks()
        totals = self.team.total(
            {
                **losses,
                **_tally(rollout.rounds),
                "decisions": len(rollout.actions),
                "seconds": self._clocks[0] - before[0],
                "cpu_seconds": self._clocks[1] - before[1],
                "stops": wants_to_stop(),
            }
        )
        if not all(math.isfinite(totals[name]) for name in losses) or not self.learner.is_finite():
            raise DivergedError("the loss")

        seconds, deals = totals["seconds"] / self.team.size, int(totals["deals"])
        self.iteration += 1
        self.deals += deals
        self.seconds += seconds
        self.cpu_seconds += totals["cpu_seconds"]
        self.is_stopping = totals["stops"] > 0
        return {
            **{f"ppo/{name}": totals[name] / self.team.size for name in losses},
            **{f"contract_share/{name}": totals[name] / deals for name in CONTRACT_NAMES},
            "game/declarer_win_rate": totals["declarer_wins"] / deals,
            "game/declarer_points": totals["declarer_points"] / deals,
            "throughput/deals_per_second": deals / seconds,
            "throughput/decisions_per_second": totals["decisions"] / seconds,
        }

    def checkpoint(self) -> State:
        """The present state. It shares its tensors with the trainer, so save it before the next iteration."""
        learner = self.learner
        return replace(
            self._start,
            iteration=self.iteration,
            deals=self.deals,
            seconds=self.seconds,
            cpu_seconds=self.cpu_seconds,
            actor=learner.actor.state_dict(),
            critic=learner.critic.state_dict(),
            optimizer=learner.optimizer.states,
            snapshots=[snapshot.state_dict() for snapshot in self.league.snapshots],
        )

    def _restore(self, start: TrainerState) -> None:
        for weights in start.snapshots:
            self.league.remember(self._load_actor(weights))
        if start.actor:
            self._load_actor(start.actor)
        if start.critic:
            self.learner.critic.load_state_dict(start.critic)
        if start.optimizer:
            self.learner.optimizer.load_states(start.optimizer)

    def _load_actor(self, weights: Weights) -> Actor:
        self.learner.actor.load_state_dict(weights)
        return self.learner.actor


def _read_clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


def _tally(rounds: Structs) -> dict[str, float]:
    found = outcomes(rounds)
    contracts = np.bincount(found["contract"], minlength=len(CONTRACT_NAMES))
    return {
        "deals": len(rounds),
        "declarer_wins": int(found["declarer_won"].sum()),
        "declarer_points": int(found["declarer_points"].sum()),
        **dict(zip(CONTRACT_NAMES, contracts.tolist(), strict=True)),
    }
