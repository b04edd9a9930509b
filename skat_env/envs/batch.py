"""`BatchEnv`: thousands of tables a step, for self-play."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from skat_env.encoding.observation import OBSERVATION, encode_states, observation_dtype, write_observation
from skat_env.engine.chance import Streams, deal_match
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints, finish_round, sample_table_actions, write_mask
from skat_env.engine.record import Records
from skat_env.engine.rules import apply_action
from skat_env.engine.scoring import RewardWeights, write_rewards
from skat_env.engine.state import NOBODY, NUM_ACTIONS, NUM_SEATS, ROUND_OVER, VIEW
from skat_env.engine.view import view_actions, write_view
from skat_env.errors import SkatError, whole_number
from skat_env.settings import (
    DEFAULT_MAX_ROUNDS,
    DEFAULT_TARGET,
    Reward,
    Seed,
    derive_seed,
    match_length,
    random_streams,
    reward_weights,
    seed_sequence,
)
from skat_env.tables import MAX_TABLES, Tables

MAX_THREADS = 256
_NO_ACTIONS = np.empty(0, np.int64)


class BatchStep(NamedTuple):
    """One row for each table."""

    observation: NDArray[Any]
    """[N, F], for the seat to move."""
    action_mask: NDArray[np.int8]
    """[N, 37]"""
    seat: Ints
    """[N]: the seat to move."""
    rewards: NDArray[np.float32]
    """[N, 3]: what each seat got for the last action."""
    terminated: NDArray[np.bool_]
    """[N]: such a row already shows the first position of its next episode."""


class BatchEnv:
    """Many tables, with the caller acting for whichever seat is to move at each.

    >>> batch = BatchEnv(num_envs=8, seed=0)
    >>> step = batch.reset()
    >>> for _ in range(33):
    ...     step = batch.step(batch.sample_actions())
    >>> bool(step.terminated.all())
    True

    Each step returns new arrays. With `reuse_buffers=True`, each step overwrites those of the last.
    """

    def __init__(
        self,
        num_envs: int,
        seed: Seed = None,
        mode: str = "round",
        reward: Reward = "win",
        threads: int = 1,
        dtype: DTypeLike = "float32",
        *,
        target: int = DEFAULT_TARGET,
        max_rounds: int = DEFAULT_MAX_ROUNDS,
        reuse_buffers: bool = False,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_TABLES)
        self.threads = min(whole_number("threads", threads, 1, MAX_THREADS), self.num_envs)
        self.dtype = observation_dtype(dtype)
        self._length = match_length(mode, target, max_rounds)
        self._weights = (*reward_weights(reward),)
        self._seed = seed_sequence(seed)
        self._buffers = self._new_step() if reuse_buffers else None
        bounds = [self.num_envs * share // self.threads for share in range(self.threads + 1)]
        self._shares = list(pairwise(bounds))
        self._tables: Tables | None = None
        self._pool: ThreadPoolExecutor | None = None

    @property
    def tables(self) -> Tables:
        """The tables behind the rows, with all cards."""
        if self._tables is None:
            raise SkatError("call reset() first")
        return self._tables

    def reset(self, seed: Seed = None) -> BatchStep:
        """Deal anew at every table. Without a seed, each goes on with its own sequence of deals."""
        if seed is None and self._tables is not None:
            self._tables.deal()
        else:
            seed = self._seed if seed is None else seed
            self._tables = Tables(self.num_envs, seed, self._length)
            self._action_streams = random_streams(derive_seed(seed, "actions"), self.num_envs)
        return self._advance(_NO_ACTIONS)

    def step(self, actions: ArrayLike) -> BatchStep:
        """Take one action in each row. If any is illegal, raise an error that names its row and take none."""
        return self._advance(self.tables.checked_actions(actions, self.tables.all_rows))

    def sample_actions(self) -> Ints:
        """A uniform legal action for each row. Sampling has no effect on the deals."""
        records, actions = self.tables.records, np.empty(self.num_envs, np.int64)
        sample_table_actions(records, self._action_streams, actions)
        return actions

    def views(self) -> Records:
        """The view of each row's seat to move, as `Bot.act_batch` takes them."""
        return self.tables.views()

    def state(self) -> NDArray[np.float32]:
        """The all-cards state of each row, for a central critic."""
        return encode_states(self.tables.records)

    def close(self) -> None:
        """Stop the worker threads."""
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pool": None}

    def _new_step(self) -> BatchStep:
        return BatchStep(
            np.empty((self.num_envs, OBSERVATION.size), self.dtype),
            np.empty((self.num_envs, NUM_ACTIONS), np.int8),
            np.empty(self.num_envs, np.int64),
            np.empty((self.num_envs, NUM_SEATS), np.float32),
            np.empty(self.num_envs, np.bool_),
        )

    def _advance(self, actions: Ints) -> BatchStep:
        tables, step = self.tables, self._buffers or self._new_step()
        state = (tables.records, tables.streams, tables.last_rounds)
        self._share_out(
            lambda rows: _step_rows(rows, *state, actions, self._weights, np.zeros(1, VIEW), *step)
        )
        return step

    def _share_out(self, work: Callable[[tuple[int, int]], None]) -> None:
        own, *others = self._shares
        if others and self._pool is None:
            self._pool = ThreadPoolExecutor(len(others), "skat-batch")
        started = [self._pool.submit(work, rows) for rows in others] if self._pool else []
        work(own)
        for future in started:
            future.result()


@kernel
def _step_rows(
    rows: tuple[int, int],
    tables: Records,
    streams: Streams,
    last_rounds: Records,
    actions: Ints,
    weights: tuple[float, float, float],
    scratch: Records,
    observations: NDArray[Any],
    masks: NDArray[np.int8],
    seats: Ints,
    rewards: NDArray[np.float32],
    terminated: NDArray[np.bool_],
) -> None:
    """Act, replace finished episodes and observe, in one pass. With no actions, only observe."""
    view = scratch[0]
    for row in range(rows[0], rows[1]):
        table = tables[row]
        public = table.public
        if len(actions):
            apply_action(table, actions[row])
        write_rewards(table, RewardWeights(*weights), rewards[row])
        terminated[row] = public.phase == ROUND_OVER and finish_round(table, streams, row, last_rounds)
        if terminated[row]:
            deal_match(table, streams, row, NOBODY, public.target, public.max_rounds)
        write_view(table, public.to_move, view)
        write_observation(view, observations[row])
        write_mask(view_actions(view), masks[row])
        seats[row] = public.to_move
