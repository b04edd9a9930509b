"""`BatchEnv`: thousands of tables a step, for self-play."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from skat_env.encoding.encodings import (
    encode_histories,
    encode_observations,
    encode_states,
    observation_dtype,
    observation_layout,
)
from skat_env.encoding.hidden_cards import write_hidden_cards
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_SEATS, TABLE
from skat_env.engine.types import Structs
from skat_env.envs import batch_kernels as kernels
from skat_env.envs.episodes import RESET_FIRST
from skat_env.envs.resources import RECYCLED_ARRAYS, ArrayRecycler, CopyableLock, ThreadPool, check_memory
from skat_env.errors import SkatError, whole_number
from skat_env.game import Game
from skat_env.game.rulesets import Ruleset, RulesetLike
from skat_env.game.seeds import Seed, derive_seed, random_streams, seed_sequence
from skat_env.game.settings import Reward, episode_length, reward_weights
from skat_env.game.tables import MAX_TABLES, Tables, action_array, action_masks
from skat_env.records import RecordWriter, record_line
from skat_env.starts import DEAL, File, Starts, start_info

if TYPE_CHECKING:
    import torch

MAX_THREADS = 256
_ROWS_WORTH_WAKING_FOR = 20_000  # Sampling fewer takes less time than waking a thread.
_NO_ACTIONS = np.empty(0, np.int64)


class BatchStep(NamedTuple):
    """One row for each table."""

    observation: NDArray[Any]
    """[N, F], for the seat to move."""
    action_mask: NDArray[np.int8]
    """[N, actions]"""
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
    With `record`, each finished round is added to that file. Threads that share a batch take turns.
    With `device="cuda"`, the tables live on a GPU, and torch tensors take the place of arrays.
    """

    def __init__(
        self,
        num_envs: int,
        seed: Seed = None,
        mode: str = "round",
        reward: Reward | None = None,
        threads: int = 1,
        dtype: DTypeLike = "float32",
        *,
        target: int | None = None,
        max_rounds: int | None = None,
        reuse_buffers: bool = False,
        record: str | os.PathLike[str] | None = None,
        ruleset: RulesetLike | None = None,
        starts: File | None = None,
        start_at: str = DEAL,
        device: "str | torch.device | None" = None,
    ) -> None:
        if device is not None:
            raise SkatError(f"only BatchEnv itself takes a device, not its subclass {type(self).__name__}")
        self._starts = Starts.of(starts, start_at, ruleset)
        self.ruleset, self._has_starts = self._starts.ruleset, bool(self._starts)
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_TABLES)
        self.threads = min(whole_number("threads", threads, 1, MAX_THREADS), self.num_envs)
        self.dtype = observation_dtype(dtype)
        self._length = episode_length(mode, target, max_rounds, self.ruleset)
        self._starts.check_length(self._length)
        self._weights = (*reward_weights(reward, self.ruleset),)
        # Without a seed, the first reset draws one, so that copies made until then differ.
        self._seed = None if seed is None else seed_sequence(seed)
        check_memory(self.num_envs, bytes_per_table(self.dtype, reuse_buffers, self.ruleset))
        self._writer = None if record is None else RecordWriter(record)
        self._unwritten_lines: list[str] = []

        self._lock = CopyableLock()
        self._threads = ThreadPool(self.threads, self.num_envs)
        self._observations = ArrayRecycler((self.num_envs, observation_layout(self.ruleset).size), self.dtype)
        self._buffers = self._new_step() if reuse_buffers else None
        self._tables: Tables | None = None
        self._tables_are_shared = False
        # Each step notes the legal actions, so that checking and sampling need not visit the tables again.
        self._legal = np.zeros(self.num_envs, np.int64)

    def __new__(cls, *arguments: Any, device: Any = None, **settings: Any) -> "BatchEnv":
        if device is None or cls is not BatchEnv:
            return super().__new__(cls)
        if find_spec("torch") is None:
            raise SkatError("a device needs torch; in the project's folder, run: pip install '.[cuda]'")
        from skat_env.envs.tensor_batch import TensorBatchEnv

        return object.__new__(TensorBatchEnv)

    vars(__new__)["__wrapped__"] = __init__  # So that `help` shows the settings.

    @property
    def tables(self) -> Tables:
        """The tables behind the rows, with all cards."""
        self._tables_are_shared = True
        return self._dealt_tables()

    @property
    def round_ended(self) -> NDArray[np.bool_]:
        """[N]: whether the last step ended a round. In a match, that need not end the episode."""
        with self._lock:
            return self._dealt_tables().round_ended.copy()

    def reset(self, seed: Seed = None) -> BatchStep:
        """Deal anew at every table. Without a seed, each goes on with its own sequence of deals."""
        with self._lock:
            if seed is None and self._tables is not None:
                self._tables.deal()
            else:
                seed = seed_sequence(self._seed if seed is None else seed)
                self._tables = Tables(self.num_envs, seed, self._length, self.ruleset)
                self._tables_are_shared = False
                self._action_streams = random_streams(derive_seed(seed, "actions"), self.num_envs)
            if self._has_starts:
                self._starts.begin(
                    self._tables.structs, self._tables.streams, np.ones(self.num_envs, np.bool_)
                )
            return self._advance(_NO_ACTIONS)

    def step(self, actions: ArrayLike) -> BatchStep:
        """Take one action in each row. If any is illegal, raise an error that names its row and take none."""
        with self._lock:
            legal, actions = self._legal_sets(), action_array(actions, self.num_envs)
            if not kernels.are_legal(legal, actions):
                self._dealt_tables().checked_actions(actions)
            step = self._advance(actions)
            if self._has_starts and step.terminated.any():
                self._show_starts(step)
            if self._writer is not None:
                self._record_finished_rounds(self._writer)
            return step

    def sample_actions(self) -> Ints:
        """A uniform legal action for each row. Sampling has no effect on the deals."""
        with self._lock:
            legal, streams = self._legal_sets(), self._action_streams
            actions = np.empty(self.num_envs, np.int64)
            if self.num_envs < _ROWS_WORTH_WAKING_FOR:
                kernels.sample_actions((0, self.num_envs), legal, streams, actions)
            else:
                self._threads.run(lambda rows: kernels.sample_actions(rows, legal, streams, actions))
            return actions

    def views(self) -> Structs:
        """The view of each row's seat to move, as `Bot.act_batch` takes them."""
        with self._lock:
            return self._dealt_tables().views()

    def history(self) -> Ints:
        """[N, ruleset.max_actions, 2]: each mover's `SeatView.history`, which is the round so far."""
        return encode_histories(self.views())

    def state(self) -> NDArray[np.float32]:
        """The all-cards state of each row, for a central critic."""
        with self._lock:
            return encode_states(self._dealt_tables().structs)

    def hidden_cards(self) -> NDArray[np.int8]:
        """[N, 32]: 0 for a card that the mover can place; else 1 next seat, 2 the other seat, 3 the skat."""
        places = np.empty((self.num_envs, NUM_CARDS), np.int8)
        with self._lock:
            write_hidden_cards(self._dealt_tables().structs, places)
        return places

    def close(self) -> None:
        """Stop the worker threads."""
        with self._lock:
            self._threads.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _dealt_tables(self) -> Tables:
        if self._tables is None:
            raise SkatError(RESET_FIRST)
        return self._tables

    def _legal_sets(self) -> Ints:
        tables = self._dealt_tables()
        if self._tables_are_shared:  # Their holder may have changed them since the last step.
            kernels.write_legal_sets(tables.structs, self._legal)
        return self._legal

    def _new_step(self) -> BatchStep:
        return BatchStep(
            self._observations.take(),
            np.empty((self.num_envs, self.ruleset.num_actions), np.int8),
            np.empty(self.num_envs, np.int64),
            np.empty((self.num_envs, NUM_SEATS), np.float32),
            np.empty(self.num_envs, np.bool_),
        )

    def _advance(self, actions: Ints) -> BatchStep:
        tables, step = self._dealt_tables(), self._buffers or self._new_step()
        state = (tables.structs, tables.streams, tables.last_rounds, self._legal)
        arguments = (*state, actions, self._weights, *step, tables.round_ended)
        kernel = kernels.STEP_KERNELS[self.ruleset.code]
        self._threads.run(lambda rows: kernel(rows, *arguments))
        return step

    def _show_starts(self, step: BatchStep) -> None:
        """Replace the fresh deals of the rows that have terminated. The step's kernel knows no starts."""
        tables, rows = self._dealt_tables(), np.flatnonzero(step.terminated)
        self._starts.begin(tables.structs, tables.streams, step.terminated)
        kernels.write_legal_sets(tables.structs, self._legal)
        views = tables.views(rows)
        step.observation[rows] = encode_observations(views, self.dtype)
        step.action_mask[rows], step.seat[rows] = action_masks(views), views["seat"]

    def _record_finished_rounds(self, writer: RecordWriter) -> None:
        tables = self._dealt_tables()
        for row in np.flatnonzero(tables.round_ended).tolist():
            game = Game.from_struct(tables.last_rounds[row])
            info = start_info(game, self._starts.start_at)
            self._unwritten_lines.append(record_line(game, row=row, **info))
        if self._unwritten_lines:  # They stay for the next step if the disk is full.
            writer.write_lines(self._unwritten_lines)
            self._unwritten_lines.clear()


def bytes_per_table(dtype: np.dtype[Any], reuse_buffers: bool, ruleset: Ruleset) -> int:
    """The memory that one row takes in a loop that keeps only the newest step."""
    word, reward, flag = (np.dtype(kind).itemsize for kind in (np.int64, np.float32, np.bool_))
    # The round and the last one; two streams, the row's number, its legal actions and its action.
    state = 2 * TABLE.itemsize + 5 * word + flag
    seen = observation_layout(ruleset).size * dtype.itemsize + ruleset.num_actions * flag
    step = seen + word + NUM_SEATS * reward + flag
    return state + step * (1 if reuse_buffers else RECYCLED_ARRAYS)
