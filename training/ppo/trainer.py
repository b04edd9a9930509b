"""`Trainer`: collect a rollout, estimate advantages, update. It touches no file."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np
import torch
from numba.core.event import TimingListener, install_listener
from torch import nn

from skat_env.bots import Bot
from skat_env.encoding.critic import LEARNER, first_seats
from skat_env.engine.state import NUM_SEATS, TABLE
from skat_env.errors import SkatError
from skat_env.game import Tables
from skat_env.game.seeds import derive_seed
from skat_env.starts import Starts
from skat_env.tensors import as_structs, checking_launches
from skat_env.tensors.launch import field
from skat_training.config import Config
from skat_training.errors import DivergedError
from skat_training.machine.device import device_for, with_engine
from skat_training.machine.distributed import Team
from skat_training.networks.factories import load_weights
from skat_training.networks.phased import playing_actor
from skat_training.ppo.advantages import estimate_advantages
from skat_training.ppo.auxiliary import ExtraLoss
from skat_training.ppo.curves import update_metrics
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN, Shaping
from skat_training.ppo.league import League, Lineup
from skat_training.ppo.rollout import Rollout, collect_rollout, game_counts, game_metrics
from skat_training.ppo.state import TrainerState
from skat_training.ppo.update import Learner
from skat_training.ppo.valuation import ValuedChoices, value_choices

_CHECKED_TABLES = 40
_SHORTEST_ITERATION = 1e-3  # Seconds.

State = TypeVar("State", bound=TrainerState)


class Trainer(Generic[State]):
    """All processes of a team hold equal trainers, and call `iterate` together."""

    def __init__(
        self,
        start: State,
        target: torch.device,
        team: Team,
        extra_loss: ExtraLoss | None = None,
        bots: list[Bot] | None = None,
    ) -> None:
        self.config = config = start.config
        self.iteration, self.deals = start.iteration, start.deals
        self.seconds, self.cpu_seconds = start.seconds, start.cpu_seconds
        self.is_stopping = self._is_asked_to_stop = False
        self.is_whole = True
        """False while an update is under way or was cut off: a checkpoint would then be of no iteration."""
        self._start = replace(
            start,
            actor={},
            critic={},
            optimizer=[],
            snapshots=[],
            has_extra_loss=extra_loss is not None,
            starts=None,
        )
        recorded = None if start.starts is None else as_structs(start.starts, TABLE)
        self._starts = Starts(config.rules, config.start_at, recorded)
        self.team = team
        self.device = with_engine(device_for(target, config))
        self.learner = Learner(config, self.device, extra_loss)
        self.league = League(config, self.device, start.frozen, bots)
        self._restore(start)
        if self.device.runs_ahead:
            self._check_engine()

    @property
    def actor(self) -> nn.Module:
        return self.learner.actor

    @property
    def policy(self) -> nn.Module:
        """What plays whole rounds: the actor and, with `train_phases`, the frozen one."""
        return playing_actor(self.config, self.actor, self._start.frozen)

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
        """One iteration, and the team's metrics. If any process wants to stop, all get `is_stopping`."""
        config, device = self.config, self.device
        seed = derive_seed(config.seed, "training", self.iteration, self.team.rank)
        generator, torch_seed = np.random.default_rng(seed), derive_seed(seed, "torch").generate_state(1)[0]
        train_actor = self.iteration >= config.critic_warmup
        # Divergence is reported once, in `_finish_iteration`.
        with _timing(self.team) as times, np.errstate(all="ignore"), device.own_randomness(int(torch_seed)):
            rollout, valued = self._collect(generator, train_actor)
            _check_decisions(rollout, config)
            sampler = device.generator(generator)
            self.is_whole = False
            estimates = estimate_advantages(rollout, self.critic, config, device, sampler)
            losses = self.learner.update(
                rollout.choices, estimates, self.progress, self.team, sampler, train_actor, valued
            )
        return self._finish_iteration(rollout, losses, times, self._is_asked_to_stop or wants_to_stop())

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
            critic={} if self.config.shares_trunk else learner.critic.state_dict(),
            has_learned_belief=self._start.has_learned_belief or learner.auxiliary.has_learned_belief,
            optimizer=learner.optimizer.states,
            snapshots=[snapshot.state_dict() for snapshot in self.league.snapshots],
        )

    def _finish_iteration(
        self, rollout: Rollout, losses: dict[str, float], times: dict[str, float], wants_to_stop: bool
    ) -> dict[str, float]:
        ruleset = self.config.rules
        counts = {"deals": len(rollout.rounds), "decisions": _learners_decisions(rollout)}
        totals = self.team.total(
            losses | times | game_counts(rollout, ruleset) | counts | {"stops": wants_to_stop}
        )
        if not all(math.isfinite(totals[name]) for name in losses) or not self.learner.is_finite():
            raise DivergedError("the loss")

        # The leader waits for the rank that compiles longest.
        compiling = max(totals[f"compiling {rank}"] for rank in range(self.team.size))
        seconds = max(totals["seconds"] - compiling, _SHORTEST_ITERATION)
        self.iteration += 1
        self.deals += int(totals["deals"])
        self.seconds += seconds
        self.cpu_seconds += totals["cpu_seconds"]
        self.is_stopping = totals["stops"] > 0
        self.is_whole = True
        return {
            **update_metrics({name: totals[name] for name in losses}, self.team.size),
            **game_metrics(totals, ruleset),
            "throughput/deals_per_second": totals["deals"] / seconds,
            "throughput/decisions_per_second": totals["decisions"] / seconds,
        }

    def _collect(
        self, generator: np.random.Generator, train_actor: bool
    ) -> tuple[Rollout, ValuedChoices | None]:
        config, snapshots = self.config, self.league.snapshots
        seed = int(generator.integers(2**63))
        tables = Tables(self.team.share_of(config.tables), seed, config.episode_length, config.rules)
        if self._starts:
            self._starts.begin(tables.structs, tables.streams, np.ones(len(tables), np.bool_))
        try:
            if self.iteration % config.snapshot_every == 0:
                self.league.remember(self.actor)
            lineup = self.league.draw_lineup(first_seats(tables.structs), generator)
            rollout = collect_rollout(tables, lineup, self.actor, self._shaping(), self.device, generator)
            if not (train_actor and config.values_choices):
                return rollout, None
            deals = max(1, self.team.share_of(config.valued_deals))
            return rollout, value_choices(config, deals, self.policy, lineup.opponent, self.device, generator)
        except BaseException:
            self.league.snapshots = snapshots  # All is as the last iteration left it, and can be saved.
            raise

    def _shaping(self) -> Shaping:
        config, progress = self.config, self.progress
        exploring = float(
            np.interp(progress, [0, 1], [config.exploring_starts, config.final_exploring_starts])
        )
        return Shaping(
            *config.reward_weights,
            margin=config.margin_reward * (1 - progress),
            exploring_starts=0 if "exploring_starts" in config.idle_keys() else exploring,
            decided_share=config.decided_share,
            defender_leads=0 if config.has_starts else config.defender_leads,
        )

    def _check_engine(self) -> None:
        """Play and value a few deals, with the CPU's kernels beside the GPU's."""
        config, device, generator = self.config, self.device, np.random.default_rng(0)
        length = config.episode_length._replace(max_rounds=min(2, config.episode_length.max_rounds))
        tables = Tables(_CHECKED_TABLES, 0, length, config.rules)
        lineup = Lineup(np.full((_CHECKED_TABLES, NUM_SEATS), LEARNER, np.int8), None)
        with checking_launches():
            rollout = collect_rollout(tables, lineup, self.actor, self._shaping(), device, generator)
            estimate_advantages(rollout, self.critic, config, device, device.generator(generator))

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


def _check_decisions(rollout: Rollout, config: Config) -> None:
    """Some phases may hardly occur, as when the frozen actor passes most deals in."""
    if config.train_phases and (count := _learners_decisions(rollout)) < config.minibatches:
        raise SkatError(
            f"an iteration had {count} decisions in {config.train_phases}, too few for {config.minibatches} "
            "minibatches; use more tables, or a later start_at"
        )


def _learners_decisions(rollout: Rollout) -> int:
    return int((field(rollout.choices.episodes, EPISODE, "turn") == LEARNERS_TURN).sum())


@contextmanager
def _timing(team: Team) -> Iterator[dict[str, float]]:
    """This rank's part of the team's times, filled in at the end. Compiling a kernel is not training."""
    times = {f"compiling {rank}": 0.0 for rank in range(team.size)}
    began, cpu_began = time.perf_counter(), time.process_time()
    with install_listener("numba:compiler_lock", TimingListener()) as compiler:
        yield times
    times[f"compiling {team.rank}"] = compiling = compiler.duration if compiler.done else 0.0
    times["seconds"] = time.perf_counter() - began if team.rank == 0 else 0.0
    times["cpu_seconds"] = max(0.0, time.process_time() - cpu_began - compiling)
