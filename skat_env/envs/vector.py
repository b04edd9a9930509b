"""The native Gymnasium vector environment: one seat at each of many tables, against batched bots."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from skat_env.bots import choose_actions
from skat_env.encoding.encodings import encode_observations, encode_states, observation_layout
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.envs.episodes import RESET_FIRST, ForfeitRule, GymnasiumSeeding, rows_to_reset, seeds_by_row
from skat_env.envs.opponents import LEARNER, Opponents, OpponentSampler
from skat_env.envs.rendering import RENDER_METADATA, Renderer, RenderFrame, seat_to_render
from skat_env.envs.resources import CopyableLock
from skat_env.errors import IllegalActionError, SkatError, one_of, whole_number
from skat_env.game import Game
from skat_env.game.rulesets import RulesetLike
from skat_env.game.seeds import Seed, random_streams
from skat_env.game.settings import Reward, episode_length, reward_weights
from skat_env.game.tables import MAX_TABLES, Tables, action_array, action_masks
from skat_env.records import RecordWriter, record_line
from skat_env.starts import DEAL, File, start_info

Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]


class SkatVectorEnv(GymnasiumSeeding, VectorEnv[Any, Any, Any]):
    """Each row is a `SingleSeatEnv`, but all rows move in one kernel call and each bot acts on a batch.

    >>> envs = SkatVectorEnv(8, opponents="random", role="defender")
    >>> observations, infos = envs.reset(seed=1)
    >>> for _ in range(10):
    ...     observations, rewards, terminated, truncated, infos = envs.step(envs.action_masks().argmax(1))
    >>> bool(terminated.all())
    True
    """

    metadata: dict[str, Any] = RENDER_METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Opponents = "heuristic",
        role: str = "any",
        mode: str = "round",
        reward: Reward | None = None,
        illegal_action: str = "forfeit",
        render_mode: str | None = None,
        *,
        target: int | None = None,
        max_rounds: int | None = None,
        render_seat: int | None = LEARNER,
        record: str | os.PathLike[str] | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        ruleset: RulesetLike | None = None,
        max_episode_steps: int | None = None,
        starts: File | None = None,
        start_at: str = DEAL,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_TABLES)
        self._seating = OpponentSampler(opponents, role, self.num_envs, ruleset, starts, start_at)
        self.ruleset = self._seating.ruleset
        self.max_episode_steps: int | None = None
        if max_episode_steps not in (None, -1):  # As in `gymnasium.make`, both mean no limit.
            self.max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1)
        self._length = episode_length(mode, target, max_rounds, self.ruleset)
        self._seating.starts.check_length(self._length)
        self._weights = reward_weights(reward, self.ruleset)
        self._forfeit_rule = ForfeitRule(illegal_action, self._weights, self._length, self.ruleset)
        self._renderer = Renderer(render_mode, seat_to_render(render_mode, render_seat, LEARNER))
        self.render_mode = render_mode
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._writer = None if record is None else RecordWriter(record)

        self.single_observation_space = spaces.Box(
            0.0, 1.0, (observation_layout(self.ruleset).size,), np.float32
        )
        self.single_action_space = spaces.Discrete(self.ruleset.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._lock, self._awaits_seed = CopyableLock(), True
        self._tables: Tables | None = None
        self._finished = np.zeros(self.num_envs, np.bool_)
        self._steps = np.zeros(self.num_envs, np.int64)  # In each row's episode so far.
        self._masks = np.ones((self.num_envs, self.ruleset.num_actions), np.int8)
        self._unwritten_lines: list[str] = []
        self._is_ready = False  # Also false after a bot has failed, which leaves rows between turns.

    @property
    def tables(self) -> Tables:
        """The tables behind the rows, with all cards, for reading."""
        if self._tables is None:
            raise SkatError(RESET_FIRST)
        return self._tables

    def set_opponents(self, opponents: Opponents) -> None:
        """Play these opponents in each row's next episode. Running episodes keep theirs."""
        with self._lock:
            self._seating.set_opponents(opponents)

    def reset(
        self, *, seed: Seed | Sequence[int | None] = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Deal anew in all rows, or in those that `options["reset_mask"]` marks."""
        with self._lock:
            rows = rows_to_reset(options, self.num_envs)
            if len(rows) < self.num_envs and not self._is_ready:
                raise SkatError("only a reset of all rows can come first; leave out reset_mask")
            self._reseed(seed, rows)
            self._is_ready = False
            self._deal(rows)
            self._play_opponents(np.zeros(self.num_envs, np.float32))
            return self._observe(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        with self._lock:
            rows, actions, forfeited = self._sort_actions(actions)
            self._is_ready = False
            self._steps += 1
            self._deal(np.flatnonzero(self._finished))
            rewards = np.zeros(self.num_envs, np.float32)
            if forfeited.any():
                round_index = self.tables.structs["public"]["round_index"][forfeited]
                rewards[forfeited] = self._forfeit_rule.reward(round_index)
            self._apply(actions, rows, rewards)
            self._play_opponents(rewards)
            terminated = self.tables.is_over | forfeited
            truncated = self._steps >= (self.max_episode_steps or np.inf)
            self._finished = terminated | truncated

            final_infos = {}
            if self.autoreset_mode is AutoresetMode.SAME_STEP and self._finished.any():
                final_infos = self._replace_finished(forfeited)
                forfeited = np.zeros_like(forfeited)
            observations, infos = self._observe(forfeited)
            if self._writer is not None and self._unwritten_lines:
                self._writer.write_lines(self._unwritten_lines)
                self._unwritten_lines.clear()
            return observations, rewards, terminated, truncated, infos | final_infos

    def action_masks(self) -> NDArray[np.int8]:
        """Ones for each row's legal actions. A finished row is all ones, and its next action is ignored."""
        with self._lock:
            if not self._is_ready:
                raise SkatError(RESET_FIRST)
            return self._masks.copy()

    def views(self) -> Structs:
        """The learner's view of each row."""
        with self._lock:
            return self.tables.views(seats=LEARNER)

    def state(self) -> Floats:
        """The all-cards state of each row, for a central critic."""
        with self._lock:
            return encode_states(self.tables.structs)

    def render(self) -> tuple[RenderFrame, ...]:  # type: ignore[override]
        """One frame for each row."""
        with self._lock:
            return tuple(self._renderer(self.tables.game(row)) for row in range(self.num_envs))

    def _reseed(self, seed: Seed | Sequence[int | None], rows: Ints) -> None:
        """A seed from a list gives its row the cards that it gives a single env."""
        own_seeds: dict[int, int] = {}
        if isinstance(seed, Sequence) or np.ndim(seed) > 0:  # type: ignore[arg-type]
            own_seeds = seeds_by_row(seed, self.num_envs)
            seed = np.random.SeedSequence([*own_seeds.values()]) if len(own_seeds) == self.num_envs else None
        seed = self._seed_for_reset(seed)
        if self._tables is None:
            self._tables = Tables(self.num_envs, None, self._length, self.ruleset)
        if seed is not None:
            self._tables.streams[rows] = random_streams(seed, self.num_envs)[rows]
            if len(rows) == self.num_envs:  # The rows share their opponents.
                self._seating.seed(seed)
        for row in own_seeds.keys() & rows.tolist() if own_seeds else ():
            self._tables.streams[row] = random_streams(own_seeds[row])[0]

    def _sort_actions(self, actions: ArrayLike) -> tuple[Ints, Ints, Flags]:
        """The rows that move, their actions, and which rows forfeit. An error changes no row."""
        if not self._is_ready:
            raise SkatError(RESET_FIRST)
        actions = action_array(actions, self.num_envs)
        if self.autoreset_mode is AutoresetMode.DISABLED and self._finished.any():
            raise IllegalActionError(
                f"row {self._finished.argmax()}: the episode is over: call reset() with a reset_mask"
            )
        is_malformed = (actions < 0) | (actions >= self.ruleset.num_actions)
        is_legal = self._masks[self.tables.all_rows, np.where(is_malformed, 0, actions)].view(np.bool_)
        if (refused := np.flatnonzero(is_malformed & ~self._finished)).size:
            self.tables.checked_actions(actions[refused], refused)
        if (refused := np.flatnonzero(~is_legal)).size:
            try:
                self.tables.checked_actions(actions[refused], refused)
            except IllegalActionError as error:
                self._forfeit_rule.announce(error, f"the learner forfeits in {error}")
        rows = np.flatnonzero(is_legal & ~self._finished)
        return rows, actions[rows], ~is_legal

    def _deal(self, rows: Ints) -> None:
        if rows.size:
            self.tables.deal(rows, self._seating.start_episodes(rows))
            if starts := self._seating.starts:
                starts.begin(self.tables.structs, self.tables.streams, np.isin(self.tables.all_rows, rows))
            self._finished[rows], self._steps[rows] = False, 0

    def _apply(self, actions: ArrayLike, rows: Ints, rewards: Floats) -> None:
        """Move at these tables, and add what that pays the learner to `rewards`."""
        tables = self.tables
        rewards[rows] += tables.apply(actions, rows, self._weights)[:, LEARNER]
        for row in rows[tables.round_ended[rows]] if self._writer else ():
            game = Game.from_struct(tables.last_rounds[row])
            players, info = self._seating.names(row), start_info(game, self._seating.starts.start_at)
            self._unwritten_lines.append(record_line(game, players=players, row=int(row), **info))

    def _play_opponents(self, rewards: Floats) -> None:
        """Play on until it is the learner's turn, or the end, at every table."""
        tables = self.tables
        while (waiting := np.flatnonzero(tables.to_move > LEARNER)).size:
            for opponent, rows in self._seating.batches(waiting, tables.to_move[waiting]):
                try:
                    self._apply(choose_actions(opponent.bot, tables, rows), rows, rewards)
                except IllegalActionError as error:
                    raise opponent.blame(error) from error

    def _replace_finished(self, forfeited: Flags) -> dict[str, Any]:
        """Start new episodes in the finished rows, and return the infos that keep their last positions."""
        finished, rows = self._finished.copy(), np.flatnonzero(self._finished)
        final_observations = np.full(self.num_envs, None, object)
        last_views = self.tables.views(rows, LEARNER)
        final_observations[rows] = np.fromiter(encode_observations(last_views), object, len(rows))
        final_info = self._infos(np.ones_like(self._masks), forfeited, finished)
        self._deal(rows)
        self._play_opponents(np.zeros(self.num_envs, np.float32))
        return {
            "final_obs": final_observations,
            "_final_obs": finished.copy(),
            "final_info": final_info,
            "_final_info": finished.copy(),
        }

    def _observe(self, forfeited: Flags) -> tuple[Floats, dict[str, Any]]:
        views = self.views()
        self._masks = action_masks(views)
        self._masks[self._finished] = 1
        self._is_ready = True
        if self.render_mode == "human":
            self.render()
        return encode_observations(views), self._infos(self._masks.copy(), forfeited, np.ones_like(forfeited))

    def _infos(self, masks: NDArray[np.int8], forfeited: Flags, present: Flags) -> dict[str, Any]:
        """Gymnasium pairs each key with `_key`, which marks the rows that have it."""
        infos = {
            "action_mask": masks,
            "scores": self.tables.structs["public"]["scores"].copy(),
            "declarer": self.tables.declarer.astype(np.int64),
            "illegal_action": forfeited,
        }
        return infos | {f"_{key}": present.copy() for key in infos}


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return AutoresetMode(one_of("autoreset_mode", mode, [known.value for known in AutoresetMode]))
