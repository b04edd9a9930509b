"""`SB3VecEnv`: the native vector environment for Stable-Baselines3, which has a vector API of its own."""

from typing import Any

import numpy as np
from gymnasium import Wrapper
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from skat_env.envs.opponents import Opponents
from skat_env.envs.vector import SkatVectorEnv
from skat_env.errors import SkatError

_METHODS_WITH_ROWS = ("action_masks", "render", "state")


class SB3VecEnv(VecEnv):
    """Takes the keywords of `Skat-v0`. Only a row that has just finished has anything in its info.

    >>> from sb3_contrib import MaskablePPO
    >>> model = MaskablePPO("MlpPolicy", SB3VecEnv(64, opponents="random"), n_steps=16)
    """

    def __init__(self, num_envs: int, **settings: Any) -> None:
        self.envs = SkatVectorEnv(num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings)
        super().__init__(num_envs, self.envs.single_observation_space, self.envs.single_action_space)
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
        return self.envs.reset(seed=seed, options=options)[0]

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, _, infos = self.envs.step(self._actions)
        row_infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if terminated.any():
            rows, final = np.flatnonzero(terminated), infos["final_info"]
            columns = (infos["final_obs"], final["scores"], final["illegal_action"])
            for row, observation, scores, illegal in zip(
                rows.tolist(), *(c[rows] for c in columns), strict=True
            ):
                row_infos[row] = {
                    "terminal_observation": observation,
                    "TimeLimit.truncated": False,
                    "scores": scores,
                    "illegal_action": illegal,
                }
        return observations, rewards, terminated, row_infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> list[Any]:
        return list(self.envs.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self.envs, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._refuse_some_rows(attr_name, indices)
        setattr(self.envs, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        """Call a method once, on the native env, and share its result out among the rows."""
        has_rows = method_name in _METHODS_WITH_ROWS
        if not has_rows:
            self._refuse_some_rows(method_name, indices)
        result = getattr(self.envs, method_name)(*method_args, **method_kwargs)
        if not has_rows:
            return [result] * self.num_envs
        return list(result) if indices is None else [result[row] for row in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _refuse_some_rows(self, name: str, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise SkatError(f"{name} applies to all rows at once; leave out indices")
