"""`BatchEnv` with a `device`: the same tables as torch tensors. Only `heuristic`'s starts wait for a GPU."""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skat_env.encoding.encodings import observation_layout
from skat_env.engine.state import NUM_SEATS, TABLE, VIEW
from skat_env.envs import tensor_kernels as kernels
from skat_env.envs.batch import BatchEnv, BatchStep
from skat_env.envs.episodes import RESET_FIRST
from skat_env.errors import IllegalActionError, MalformedActionError, SkatError
from skat_env.game.rulesets import Ruleset
from skat_env.game.seeds import Seed, derive_seed, random_streams, seed_sequence
from skat_env.game.start_kernels import draw_starts
from skat_env.game.tables import Tables, action_array
from skat_env.tensors.encodings import encode_histories, encode_states, hidden_cards
from skat_env.tensors.launch import as_structs, as_tensor, checking_launches, field, launch
from skat_env.tensors.trials import find_gpu, try_engine, try_torch

_CHECKED_TABLES = 77  # Two whole warps and a part of one.
_CHECKED_STEPS = 120


class TensorBatchEnv(BatchEnv):
    """What `BatchEnv(device=...)` makes. Wherever that has an array, this has a tensor."""

    def __init__(self, *arguments: Any, device: str | torch.device, **settings: Any) -> None:
        self.device = _find_device(device)
        if settings.get("record") is not None:
            raise SkatError("a batch on a device cannot record, since each step would wait for the host")
        super().__init__(*arguments, **settings)
        if self.threads != 1:
            raise SkatError("a batch on a device has no threads; leave one of the two settings out")
        self._state: _State | None = None
        recorded = self._starts.recorded
        self._recorded = None if recorded is None else as_tensor(recorded).to(self.device)
        if self.device.type == "cuda":
            check_against_cpu(self.device, self.ruleset, self.dtype)

    @property
    def tables(self) -> Tables:
        """A copy of the tables behind the rows, on the host."""
        with self._lock:
            state = self._dealt()
            tables = Tables.from_structs(as_structs(state.tables, TABLE))
            tables.streams[:] = state.streams.cpu().numpy().view(np.uint64)
            tables.last_rounds[:] = as_structs(state.last_rounds, TABLE)
            tables.round_ended[:] = state.round_ended.cpu().numpy()
            return tables

    @property
    def round_ended(self) -> Any:
        with self._lock:
            return self._dealt().round_ended.clone()

    def reset(self, seed: Seed = None) -> BatchStep:
        with self._lock:
            self.check_actions()
            if seed is not None or self._state is None:
                seed = seed_sequence(self._seed if seed is None else seed)
                self._state = _State(self.num_envs, seed, self.ruleset, self.device)
            state, step = self._state, self._next_step()
            launch(kernels.deal, state.tables, state.streams, *self._length)
            if self._has_starts:
                self._begin(state, torch.ones_like(step.terminated))
            for tensor in (step.rewards, step.terminated, state.round_ended):
                tensor.zero_()
            state.steps = 0
            return self._observe(state, step)

    def step(self, actions: Any) -> BatchStep:
        """Take one action in each row. An illegal one leaves its row as it is, and a later call raises."""
        with self._lock:
            state = self._dealt()
            if state.host_has_fault:
                self.check_actions()
            actions, step = self._action_tensor(actions), self._next_step()
            state.steps += 1
            tables = (state.tables, state.streams, state.last_rounds)
            results = (step.rewards, step.terminated, state.round_ended)
            faults = (state.steps, state.faults, state.has_fault)
            launch(kernels.act, *tables, actions, self._weights, *results, *faults)
            state.host_has_fault.copy_(state.has_fault, non_blocking=True)
            if self._has_starts:
                self._begin(state, step.terminated)
            return self._observe(state, step)

    def check_actions(self) -> None:
        """Wait for the device, and raise an error for the first illegal action since the last such error."""
        with self._lock:
            if (state := self._state) is None or not state.has_fault:
                return
            faults = state.faults.tolist()
            for tensor in (state.faults, state.has_fault, state.host_has_fault):
                tensor.zero_()
        step, row, action = min((step, row, action) for row, (step, action) in enumerate(faults) if step)
        error = IllegalActionError if 0 <= action < self.ruleset.num_actions else MalformedActionError
        raise error(f"row {row}: action {action} was not legal in step {step}, so that row did not move")

    def sample_actions(self) -> Any:
        with self._lock:
            state, actions = self._dealt(), self._empty(torch.int64)
            launch(kernels.sample_actions, state.tables, state.action_streams, actions)
            return actions

    def views(self) -> Any:
        """The view of each row's seat to move, as a row of bytes."""
        with self._lock:
            return self._dealt().views.clone()

    def history(self) -> Any:
        with self._lock:
            return encode_histories(self._dealt().views, self.ruleset)

    def state(self) -> Any:
        with self._lock:
            return encode_states(self._dealt().tables, self.ruleset)

    def hidden_cards(self) -> Any:
        with self._lock:
            return hidden_cards(self._dealt().tables)

    def close(self) -> None:
        """Report an illegal action that no step has reported yet."""
        self.check_actions()

    def _dealt(self) -> "_State":
        if self._state is None:
            raise SkatError(RESET_FIRST)
        return self._state

    def _begin(self, state: "_State", wanted: Tensor) -> None:
        """Replace these rows' fresh deals by starts. `heuristic` makes its moves on the host."""
        if self._recorded is not None:
            launch(draw_starts, state.tables, state.streams, wanted, self._recorded)
        elif len(rows := wanted.nonzero().flatten()):
            tables, streams = state.tables[rows].cpu(), state.streams[rows].cpu()
            every_row = np.ones(len(rows), np.bool_)
            self._starts.begin(as_structs(tables, TABLE), streams.numpy().view(np.uint64), every_row)
            state.tables[rows], state.streams[rows] = tables.to(self.device), streams.to(self.device)

    def _empty(self, dtype: torch.dtype, *columns: int) -> Any:
        return torch.empty(self.num_envs, *columns, dtype=dtype, device=self.device)

    def _new_step(self) -> BatchStep:
        floats = self.dtype == np.float32
        return BatchStep(
            self._empty(torch.float32 if floats else torch.uint8, observation_layout(self.ruleset).size),
            self._empty(torch.int8, self.ruleset.num_actions),
            self._empty(torch.int64),
            self._empty(torch.float32, NUM_SEATS),
            self._empty(torch.bool),
        )

    def _next_step(self) -> Any:
        return self._buffers or self._new_step()

    def _observe(self, state: "_State", step: BatchStep) -> BatchStep:
        kernel = kernels.OBSERVE_KERNELS[self.ruleset.code]
        launch(kernel, state.tables, state.views, step.observation, step.action_mask, step.seat)
        return step

    def _action_tensor(self, actions: Any) -> Tensor:
        if not isinstance(actions, Tensor):
            return as_tensor(action_array(actions, self.num_envs)).to(self.device)
        are_integers = not (
            actions.is_floating_point() or actions.is_complex() or actions.dtype == torch.bool
        )
        if actions.shape != (self.num_envs,) or not are_integers:
            raise MalformedActionError(
                f"actions must be {self.num_envs} integers, one for each row, "
                f"not {actions.dtype} of shape {tuple(actions.shape)}"
            )
        return actions.to(self.device, torch.int64).contiguous()


class _State:
    """All that a seeded reset starts afresh."""

    def __init__(self, count: int, seed: Seed, ruleset: Ruleset, device: torch.device) -> None:
        self.streams, self.action_streams = (
            as_tensor(random_streams(each, count).view(np.int64)).to(device)
            for each in (seed, derive_seed(seed, "actions"))
        )
        self.tables, self.last_rounds, self.views = (
            torch.zeros(count, struct.itemsize, dtype=torch.uint8, device=device)
            for struct in (TABLE, TABLE, VIEW)
        )
        field(self.tables, TABLE, "public", "ruleset").fill_(ruleset.code)
        self.round_ended = torch.zeros(count, dtype=torch.bool, device=device)
        self.steps = 0
        self.faults = torch.zeros(count, 2, dtype=torch.int64, device=device)
        self.has_fault = torch.zeros(1, dtype=torch.bool, device=device)
        # Each step queues a copy to this pinned flag, which the host can read without waiting.
        self.host_has_fault = torch.zeros(1, dtype=torch.bool, device="cpu", pin_memory=self.tables.is_cuda)


def _find_device(name: str | torch.device) -> torch.device:
    kind, _, index = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise SkatError(f"unknown device {name!r}; use cpu, cuda or cuda:N")
    if kind == "cpu":
        return torch.device("cpu")
    current = torch.cuda.current_device() if torch.cuda.is_initialized() else 0  # type: ignore[no-untyped-call]
    gpu = find_gpu(int(index or current))
    try_engine(gpu)
    try_torch(gpu)
    return gpu


@functools.cache
def check_against_cpu(device: torch.device, ruleset: Ruleset, dtype: np.dtype[Any]) -> None:
    """Play a few deals with each launch repeated on the CPU, and raise a `SkatError` if they differ."""
    reward = {"win": 1, "points": 0.3, "score": 0.7}
    batch = TensorBatchEnv(
        _CHECKED_TABLES, 0, "match", reward, 1, dtype, max_rounds=2, ruleset=ruleset, device="cpu"
    )
    batch.device = device  # Only now, or it would start this check again.
    with checking_launches():
        batch.reset()
        for _ in range(_CHECKED_STEPS):
            batch.step(batch.sample_actions())
