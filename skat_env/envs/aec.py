"""The PettingZoo environment: three seats that take turns."""

import os
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from skat_env.encoding.observation import OBSERVATION, STATE, encode_states, observe_seat
from skat_env.engine import single
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_SEATS, VIEW
from skat_env.envs.rendering import RENDER_METADATA, Renderer, RenderFrame
from skat_env.envs.reset_options import FORFEIT_REWARD, ILLEGAL_ACTION_CHOICES, start_episode
from skat_env.errors import IllegalActionError, SkatError, one_of
from skat_env.game import Match
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.game.seeds import random_streams
from skat_env.game.settings import DEFAULT_MAX_ROUNDS, DEFAULT_TARGET, Reward, match_length, reward_weights
from skat_env.game.view import SeatView
from skat_env.notation import action_id
from skat_env.records import RecordWriter
from skat_env.render.scene import SEAT_NAMES

AGENTS = SEAT_NAMES
SEATS = {agent: seat for seat, agent in enumerate(AGENTS)}


class SkatEnv(AECEnv):  # type: ignore[misc]
    """Skat as an AEC environment. It checks order and bounds itself, so it needs no wrapper.

    >>> env = SkatEnv()
    >>> env.reset(seed=1)
    >>> for agent in env.agent_iter():
    ...     observation, reward, terminated, truncated, info = env.last()
    ...     env.step(None if terminated else env.action_space(agent).sample(observation["action_mask"]))
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "skat_v0", "is_parallelizable": False, **RENDER_METADATA}
    ruleset = DEFAULT_RULESET

    def __init__(
        self,
        mode: str = "round",
        reward: Reward = "win",
        illegal_action: str = "forfeit",
        render_mode: str | None = None,
        *,
        target: int = DEFAULT_TARGET,
        max_rounds: int = DEFAULT_MAX_ROUNDS,
        render_seat: int | None = None,
        record: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__()
        self._length = match_length(mode, target, max_rounds)
        self._weights = reward_weights(reward)
        self._forfeits = one_of("illegal_action", illegal_action, ILLEGAL_ACTION_CHOICES) == "forfeit"
        self._renderer = Renderer(render_mode, render_seat)
        self.render_mode = render_mode
        self._prints = render_mode == "human"
        self._writer = None if record is None else RecordWriter(record)

        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self.observation_spaces = {agent: observation_space() for agent in AGENTS}
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(self.ruleset.num_actions) for agent in AGENTS
        }
        self.state_space = spaces.Box(0.0, 1.0, (STATE.size,), np.float32)

        self._stream = random_streams(None)
        self._match: Match | None = None
        self._scratch_view = np.zeros(1, VIEW)
        self._has_warned = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _scratch_view=np.zeros(1, VIEW))
        if self._match is not None:  # An earlier release's table has been widened into a new array.
            self._table = self._match.game.struct

    @property
    def match(self) -> Match:
        """The episode, with all cards, for reading. In round mode it has one round."""
        if self._match is None:
            raise SkatError("call reset() first")
        return self._match

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        stream = self._stream if seed is None else random_streams(seed)
        self._match = start_episode(stream, self._length, options)
        self._stream = stream
        self._table = self._match.game.struct  # Each step would otherwise look it up twice.
        self._is_over = self._has_rewards = False
        self.agents = list(AGENTS)
        self.agent_selection = AGENTS[self._match.to_move or 0]
        self._skip_agent_selection = None
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self._write_infos()
        if self._prints:
            self.render()

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        if self._match is None:
            self._refuse_without_agents()
        blank_observation, blank_mask = self._blanks
        observation, mask = blank_observation.copy(), blank_mask.copy()
        seat = SEATS[agent] if agent in SEATS else _seat_of(agent)
        observe_seat(self._table, seat, self._scratch_view, observation, mask)
        if self._is_over:
            mask.fill(0)
        return {"observation": observation, "action_mask": mask}

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """As PettingZoo's, but a generator, which costs a quarter as much."""
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._refuse_without_agents()
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        return observation, self._cumulative_rewards[agent], self._is_over, False, self.infos[agent]

    def view(self, agent: str) -> SeatView:
        """An agent's view, as `Bot.act` takes it."""
        return self.match.view(_seat_of(agent))

    def state(self) -> NDArray[np.float32]:
        state: NDArray[np.float32] = encode_states(self.match.game.struct)[0]
        return state

    def step(self, action: Any) -> None:
        if not self.agents:
            self._refuse_without_agents()
        if self._is_over:
            if action is not None:
                raise IllegalActionError("the episode is over: step each agent with None, or call reset()")
            self._was_dead_step(action)
            return
        if type(action) is not int or not 0 <= action < NUM_CARDS:
            action = action_id(action)
        report = single.step(self._table, action)
        if report == single.REFUSED:
            self._forfeit(action)
            return

        self._cumulative_rewards[self.agent_selection] = 0.0
        if self._has_rewards:
            self._pay([0.0] * NUM_SEATS)
        if report < single.TRICK_ENDED:
            self.agent_selection = AGENTS[report]
        elif report < single.ROUND_ENDED:
            self.agent_selection = AGENTS[report - single.TRICK_ENDED]
            self._after_trick(round_is_over=False)
        else:
            self._after_trick(round_is_over=True)
        if self._prints:
            self.render()

    def render(self) -> RenderFrame:
        return self._renderer(self.match.game)

    def close(self) -> None:
        """There is nothing to release."""

    @cached_property
    def _blanks(self) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """An observation and a mask. Copying them is quicker than `np.empty`."""
        return np.zeros(OBSERVATION.size, np.float32), np.zeros(self.ruleset.num_actions, np.int8)

    def _after_trick(self, round_is_over: bool) -> None:
        """Rewards and scores change only here, which keeps two steps in three cheap."""
        if round_is_over or self._weights.score:  # Only that scheme pays for a single trick.
            rewards = np.empty(NUM_SEATS)
            single.write_rewards(self._table, *self._weights, rewards)
            self._pay(rewards.tolist())
        self._write_infos()
        if round_is_over:
            self._after_round()

    def _after_round(self) -> None:
        match = self.match
        match.finish_round()
        if match.is_over:
            self._end_episode()
        else:
            self._table = match.game.struct
            self.agent_selection = AGENTS[match.to_move or 0]
            if self._prints:  # The next round is already dealt, so this one's result would go unseen.
                self._renderer(match.rounds[-1])
        if self._writer is not None:
            self._writer.write(match.rounds[-1])

    def _forfeit(self, action: int) -> None:
        try:
            self.match.game.refuse(action)
        except IllegalActionError as error:
            if not self._forfeits:
                raise
            if not self._has_warned:
                warnings.warn(f"{self.agent_selection} forfeits: {error}. Use the action mask.", stacklevel=3)
                self._has_warned = True
        offender = self.agent_selection
        self._cumulative_rewards[offender] = 0.0
        self._pay([FORFEIT_REWARD if agent == offender else 0.0 for agent in AGENTS])
        self._write_infos(offender)
        self._end_episode()

    def _pay(self, rewards: list[float]) -> None:
        self.rewards = dict(zip(AGENTS, rewards, strict=True))
        self._has_rewards = any(rewards)
        if self._has_rewards:
            self._accumulate_rewards()

    def _write_infos(self, offender: str | None = None) -> None:
        scores = self._table["public"]["scores"][0]
        infos: dict[str, dict[str, Any]] = {}
        self.infos = infos
        for agent in AGENTS:
            infos[agent] = {"scores": scores.copy(), "illegal_action": agent == offender}

    def _end_episode(self) -> None:
        self._is_over = True
        self.terminations = dict.fromkeys(AGENTS, True)

    def _refuse_without_agents(self) -> None:
        if self._match is None:
            raise SkatError("call reset() first")
        raise IllegalActionError("the episode is over: call reset()")


env = SkatEnv


def parallel_env(*args: Any, **kwargs: Any) -> ParallelEnv:
    """The same game in PettingZoo's parallel API. Only the seat with a non-empty mask acts."""
    return turn_based_aec_to_parallel(SkatEnv(*args, **kwargs))


def observation_space() -> spaces.Dict:
    return spaces.Dict(
        observation=spaces.Box(0.0, 1.0, (OBSERVATION.size,), np.float32),
        action_mask=spaces.Box(0, 1, (DEFAULT_RULESET.num_actions,), np.int8),
    )


def _seat_of(agent: str) -> int:
    return SEATS[agent if agent in SEATS else one_of("agent", agent, AGENTS)]
