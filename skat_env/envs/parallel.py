"""The PettingZoo environment in the parallel API."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from pettingzoo.utils.conversions import turn_based_aec_to_parallel_wrapper

from skat_env.envs.order import RESET_FIRST, SetByReset
from skat_env.errors import MalformedActionError, SkatError
from skat_env.game.seeds import Seed

ByAgent: TypeAlias = dict[str, Any]


class ParallelSkatEnv(turn_based_aec_to_parallel_wrapper):  # type: ignore[misc]
    """PettingZoo's conversion, but `reset` names the `active_agent` too, and no step alters an old result."""

    agents = SetByReset()

    def reset(self, seed: Seed = None, options: Mapping[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        observations, infos = super().reset(seed, options)
        mover = {"active_agent": self.aec_env.agent_selection}
        return observations, {agent: info | mover for agent, info in infos.items()}

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not hasattr(self, "agents"):
            raise SkatError(RESET_FIRST)
        mover = self.aec_env.agent_selection
        if self.agents:
            try:
                actions[mover]  # Not `in`, which a defaultdict would fail.
            except (LookupError, TypeError):
                raise MalformedActionError(
                    f"actions must be a dict with an action for {mover}, who is to move"
                ) from None
        observations, rewards, terminations, truncations, infos = super().step(actions)
        self.agents = list(self.agents)
        infos = {agent: dict(info) for agent, info in infos.items()}
        return observations, rewards, terminations, truncations, infos
