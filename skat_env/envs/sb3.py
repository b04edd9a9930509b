"""`SB3VecEnv`: the native vector environment for Stable-Baselines3, which has a vector API of its own."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium import Wrapper
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from skat_env.envs.opponents import Opponents
from skat_env.envs.vector import SkatVectorEnv
from skat_env.errors import SkatError
from skat_env.game.view import SeatView

_ROW_ATTRIBUTES = {"observation_space": "single_observation_space", "action_space": "single_action_space"}
_ROW_METHODS: dict[str, Callable[[SkatVectorEnv], Any]] = {
    "action_masks": SkatVectorEnv.action_masks,
    "render": SkatVectorEnv.render,
    "state": SkatVectorEnv.state,
    "view": lambda envs: [SeatView(view) for view in envs.views()[:, None]],
}
"""Methods of a single env, and what gives their results for all rows."""


class SB3VecEnv(VecEnv):
    """Takes the keywords of `Skat-v0`. Only a row that has just finished has anything in its info.

    >>> from sb3_contrib import MaskablePPO
    >>> model = MaskablePPO("MlpPolicy", SB3VecEnv(64, opponents="random"), n_steps=16)
    """

    def __init__(self, num_envs: int, **settings: Any) -> None:
        self.envs = SkatVectorEnv(num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings)
        super().__init__(
            self.envs.num_envs, self.envs.single_observation_space, self.envs.single_action_space
        )
        self.metadata["render_fps"] = self.envs.metadata["render_fps"]

    def set_opponents(self, opponents: Opponents) -> None:
        """Play these opponents in each row's next episode."""
        self.envs.set_opponents(opponents)

    def action_masks(self) -> NDArray[np.int8]:
        return self.envs.action_masks()

    def reset(self) -> NDArray[np.float32]:
        # SB3 gives row i the seed `seed + i`; the native env derives a stream for each row from the first.
        seed, options = self._seeds[0], next(filter(None, self._options), None)
        self._reset_seeds()
        self._reset_options()
        observations, infos = self.envs.reset(seed=seed, options=options)
        self.reset_infos = _split(infos, range(self.num_envs))
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, infos = self.envs.step(self._actions)
        is_done = terminated | truncated
        row_infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if rows := np.flatnonzero(is_done).tolist():
            ends = {"terminal_observation": infos.pop("final_obs"), "TimeLimit.truncated": ~terminated}
            last_infos = _split(infos.pop("final_info") | ends, rows)
            for row, last, first in zip(rows, last_infos, _split(infos, rows), strict=True):
                row_infos[row], self.reset_infos[row] = last, first
        return observations, rewards, is_done, row_infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> list[Any]:
        if self.render_mode != "rgb_array":
            warnings.warn(f"images need render_mode='rgb_array', not {self.render_mode!r}", stacklevel=2)
            return [None] * self.num_envs
        return list(self.envs.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Each row's spaces and methods are those of a single env. All else is shared."""
        if attr_name in _ROW_METHODS or attr_name == "reset":
            return [partial(self._call_row, attr_name, row) for row in self._rows(indices)]
        return [getattr(self.envs, _ROW_ATTRIBUTES.get(attr_name, attr_name))] * len(self._rows(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._refuse_some_rows(attr_name, self._rows(indices))
        setattr(self.envs, _ROW_ATTRIBUTES.get(attr_name, attr_name), value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        """Call a method once, on the native env, and share its result out among the rows."""
        rows = self._rows(indices)
        if method_name == "reset":
            return self._reset_rows(rows, *method_args, **method_kwargs)
        if method_name in _ROW_METHODS:
            results = _ROW_METHODS[method_name](self.envs, *method_args, **method_kwargs)
            return list(results) if indices is None else [results[row] for row in rows]
        self._refuse_some_rows(method_name, rows)
        return [getattr(self.envs, method_name)(*method_args, **method_kwargs)] * len(rows)

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False] * len(self._rows(indices))

    def _rows(self, indices: VecEnvIndices) -> Sequence[int]:
        rows = range(self.num_envs)
        return rows if indices is None else [rows[index] for index in self._get_indices(indices)]

    def _call_row(self, method_name: str, row: int, **arguments: Any) -> Any:
        return self.env_method(method_name, indices=row, **arguments)[0]

    def _reset_rows(
        self, rows: Sequence[int], seed: int | None = None, options: dict[str, Any] | None = None
    ) -> list[Any]:
        mask = {"reset_mask": np.isin(range(self.num_envs), rows)}
        observations, infos = self.envs.reset(seed=[seed] * self.num_envs, options=(options or {}) | mask)
        return list(zip(observations[rows], _split(infos, rows), strict=True))

    def _refuse_some_rows(self, name: str, rows: Sequence[int]) -> None:
        if len(set(rows)) < self.num_envs:
            raise SkatError(f"{name} applies to all rows at once; leave out indices")


def _split(infos: dict[str, Any], rows: Sequence[int]) -> list[dict[str, Any]]:
    """A vector env's infos, as a single env's for each of these rows."""
    picked = {key: column[rows] for key, column in infos.items() if not key.startswith("_")}
    columns = (column.tolist() if column.ndim == 1 else column for column in picked.values())
    return [dict(zip(picked, values, strict=True)) for values in zip(*columns, strict=True)]
