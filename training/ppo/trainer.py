"""`Trainer`: one iteration after another. It touches no file."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import nn

from skat_env.encoding.critic_features import LEARNER, first_seats
from skat_env.engine.state import NUM_SEATS, TABLE
from skat_env.game import Tables
from skat_env.game.seeds import derive_seed
from skat_env.tensors import as_structs, checking_launches
from skat_env.tensors.launch import field
from skat_training.errors import DivergedError
from skat_training.machine.device import device_for, with_engine
from skat_training.machine.distributed import Team
from skat_training.networks.factories import load_weights
from skat_training.ppo.credit import assign_credit
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN, Terms
from skat_training.ppo.league import League, Lineup
from skat_training.ppo.playing import Experience, play
from skat_training.ppo.state import TrainerState
from skat_training.ppo.statistics import game_metrics, tally
from skat_training.ppo.update import ExtraLoss, Learner

_CHECKED_TABLES = 40

State = TypeVar("State", bound=TrainerState)


class Trainer(Generic[State]):
    """All processes of a team hold equal trainers, and call `iterate` together."""

    def __init__(
        self, start: State, target: torch.device, team: Team, extra_loss: ExtraLoss | None = None
    ) -> None:
        self.config = config = start.config
        self.iteration, self.deals = start.iteration, start.deals
        self.seconds, self.cpu_seconds = start.seconds, start.cpu_seconds
        self.is_stopping = self._is_asked_to_stop = False
        self.is_whole = True
        """False while an update is under way or was cut off: a checkpoint would then be of no iteration."""
        self._start = replace(
            start, actor={}, critic={}, optimizer=[], snapshots=[], has_extra_loss=extra_loss is not None
        )
        self.team = team
        self.device = with_engine(device_for(target, config))
        self.learner = Learner(config, self.device, extra_loss)
        self.league = League(config, self.device)
        self._restore(start)
        if self.device.runs_ahead:
            self._check_engine()
        self._clocks = _read_clocks()

    @property
    def actor(self) -> nn.Module:
        return self.learner.actor

    @property
    def critic(self) -> nn.Module:
        return self.learner.critic

    @property
    def progress(self) -> float:
        """How far the annealing has come, from 0 to 1."""
        config = self.config
        by_iterations = self.iteration / config.iterations
        if config.schedule == "iterations" or not config.max_minutes:
            return by_iterations
        by_minutes = min(1, self.seconds / (60 * config.max_minutes))
        # With "either", the clock has a say only on a machine that is too slow for all iterations.
        return by_minutes if config.schedule == "minutes" else max(by_iterations, 2 * by_minutes - 1)

    @property
    def seconds_left(self) -> float:
        by_iterations = (self.config.iterations - self.iteration) * self.seconds / max(1, self.iteration)
        by_minutes = 60 * self.config.max_minutes - self.seconds if self.config.max_minutes else math.inf
        return max(0, min(by_iterations, by_minutes))

    @property
    def is_finished(self) -> bool:
        return self.iteration >= self.config.iterations or 0 < 60 * self.config.max_minutes <= self.seconds

    def stop(self) -> None:
        """End the run now or, with several processes, after the next iteration, when all hear of it."""
        self._is_asked_to_stop = True
        self.is_stopping |= self.team.size == 1

    def iterate(self, wants_to_stop: Callable[[], bool] = lambda: False) -> dict[str, float]:
        """Play, learn, and return the team's metrics. If any process wants to stop, all get `is_stopping`."""
        config = self.config
        seed = derive_seed(config.seed, "training", self.iteration, self.team.rank)
        generator, torch_seed = np.random.default_rng(seed), derive_seed(seed, "torch").generate_state(1)[0]
        # Divergence is reported once, below.
        with np.errstate(all="ignore"), self.device.own_randomness(int(torch_seed)):
            experience = self._play(generator)
            self.is_whole, train_actor = False, self.iteration >= config.critic_warmup
            losses = self.learner.update(experience, self.progress, self.team, generator, train_actor)

        shown_rounds = as_structs(experience.rounds[~experience.skipped_auction], TABLE)
        turns = field(experience.choices.episodes, EPISODE, "turn")
        before, self._clocks = self._clocks, _read_clocks()
        totals = self.team.total(
            {
                **losses,
                **tally(shown_rounds, config.rules),
                "deals": len(experience.rounds),
                "decisions": int((turns == LEARNERS_TURN).sum()),
                "seconds": self._clocks[0] - before[0],
                "cpu_seconds": self._clocks[1] - before[1],
                "stops": self._is_asked_to_stop or wants_to_stop(),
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
        self.is_whole = True
        return {
            **{f"ppo/{name}": totals[name] / self.team.size for name in losses},
            **game_metrics(totals, config.rules),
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

    def _play(self, generator: np.random.Generator) -> Experience:
        config, snapshots = self.config, self.league.snapshots
        seed = int(generator.integers(2**63))
        tables = Tables(self.team.share_of(config.tables), seed, config.episode_length, config.rules)
        try:
            if self.iteration % config.snapshot_every == 0:
                self.league.remember(self.actor)
            lineup = self.league.draw_lineup(first_seats(tables.structs), generator)
            return play(tables, lineup, self.actor, self._terms(), self.device, generator)
        except BaseException:
            self.league.snapshots = snapshots  # All is as the last iteration left it, and can be saved.
            raise

    def _terms(self) -> Terms:
        config, progress = self.config, self.progress
        starts = float(np.interp(progress, [0, 1], [config.exploring_starts, config.final_exploring_starts]))
        margin = config.margin_reward * (1 - progress)
        return Terms(*config.reward_weights, margin, starts, config.decided_share, config.defender_leads)

    def _check_engine(self) -> None:
        """Play and value a few deals, with the CPU's kernels beside the GPU's."""
        config, device, generator = self.config, self.device, np.random.default_rng(0)
        length = config.episode_length._replace(max_rounds=min(2, config.episode_length.max_rounds))
        tables = Tables(_CHECKED_TABLES, 0, length, config.rules)
        lineup = Lineup(np.full((_CHECKED_TABLES, NUM_SEATS), LEARNER, np.int8), None)
        with checking_launches():
            experience = play(tables, lineup, self.actor, self._terms(), device, generator)
            assign_credit(experience, self.critic, config, device, device.generator(generator))

    def _restore(self, start: TrainerState) -> None:
        for weights in start.snapshots:
            load_weights(self.actor, weights, "the actor")
            self.league.remember(self.actor)
        load_weights(self.actor, start.actor, "the actor")
        load_weights(self.critic, start.critic, "the critic")
        if start.optimizer:
            self.learner.optimizer.load_states(start.optimizer)
        # A factory may draw on more than torch's generator.
        self.team.copy_all_from_leader(
            [*self.learner.networks.parameters(), *self.learner.networks.buffers()]
        )


def _read_clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()
