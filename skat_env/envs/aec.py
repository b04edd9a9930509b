"""The PettingZoo environments: three seats that take turns."""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any, NoReturn, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy import empty
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import turn_based_aec_to_parallel_wrapper

from skat_env.encoding.encodings import encode_states, encodings_of, observation_layout, state_layout
from skat_env.engine import single
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.chance import Streams
from skat_env.engine.jit import without_dispatch
from skat_env.engine.single import REFUSED, ROUND_ENDED, TRICK_ENDED
from skat_env.engine.state import NUM_SEATS, TABLE, VIEW
from skat_env.envs.episodes import RESET_FIRST, ForfeitRule, set_by_reset, start_episode
from skat_env.envs.rendering import RENDER_METADATA, Renderer, RenderFrame, seat_to_render
from skat_env.errors import IllegalActionError, MalformedActionError, SkatError, one_of
from skat_env.game import Match
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike
from skat_env.game.seeds import Seed, random_streams
from skat_env.game.settings import Reward, episode_length, reward_weights
from skat_env.game.view import SeatView
from skat_env.records import RecordWriter
from skat_env.registration import PETTINGZOO_IDS
from skat_env.render.scene import SEAT_NAMES
from skat_env.starts import DEAL, File, Starts, start_info

ByAgent: TypeAlias = dict[str, Any]

AGENTS = SEAT_NAMES
SEATS = {agent: seat for seat, agent in enumerate(AGENTS)}
_DEFAULT_ID = PETTINGZOO_IDS[DEFAULT_RULESET.name]
_NO_REWARDS, _NOBODY_IS_DONE = dict.fromkeys(AGENTS, 0.0), dict.fromkeys(AGENTS, False)
_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)
_NOT_PICKLED = ("_step", "_observe", "_scratch_view", "_observation_size", "_mask_size", "_table", "_scores")


class SkatEnv(AECEnv):  # type: ignore[misc]
    """Skat as an AEC environment. It checks order and bounds itself, so it needs no wrapper.

    >>> env = SkatEnv()
    >>> env.reset(seed=1)
    >>> for agent in env.agent_iter():
    ...     observation, reward, terminated, truncated, info = env.last()
    ...     env.step(None if terminated else env.action_space(agent).sample(observation["action_mask"]))
    """

    metadata: dict[str, Any] = RENDER_METADATA | {"name": _DEFAULT_ID, "is_parallelizable": False}

    __slots__ = _NOT_PICKLED  # This keeps `__dict__` under 30 names, past which each lookup is slower.

    agents, agent_selection, infos = map(set_by_reset, ("agents", "agent_selection", "infos"))
    rewards, terminations, truncations = map(set_by_reset, ("rewards", "terminations", "truncations"))

    def __init__(
        self,
        mode: str = "round",
        reward: Reward | None = None,
        illegal_action: str = "forfeit",
        render_mode: str | None = None,
        *,
        target: int | None = None,
        max_rounds: int | None = None,
        render_seat: int | None = None,
        record: str | os.PathLike[str] | None = None,
        ruleset: RulesetLike | None = None,
        flat: bool = False,
        starts: File | None = None,
        start_at: str = DEAL,
    ) -> None:
        """With `flat`, an observation is one array, and the action mask is in the infos."""
        super().__init__()
        self._starts = Starts.of(starts, start_at, ruleset)
        self.ruleset = self._starts.ruleset
        if self.metadata.get("name") == _DEFAULT_ID:  # A subclass keeps a name of its own.
            self.metadata = self.metadata | {"name": PETTINGZOO_IDS[self.ruleset.name]}
        self._is_flat = flat
        self._length = episode_length(mode, target, max_rounds, self.ruleset)
        self._starts.check_length(self._length)
        self._weights = reward_weights(reward, self.ruleset)
        self._forfeit_rule = ForfeitRule(illegal_action, self._weights, self._length, self.ruleset)
        self._renderer = Renderer(render_mode, seat_to_render(render_mode, render_seat, None))
        self.render_mode = render_mode
        self._prints = render_mode == "human"
        self._writer = None if record is None else RecordWriter(record)

        self.possible_agents = list(AGENTS)
        self.observation_spaces = {agent: observation_space(self.ruleset, flat) for agent in AGENTS}
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(self.ruleset.num_actions) for agent in AGENTS
        }
        self.state_space = spaces.Box(0.0, 1.0, (state_layout(self.ruleset).size,), np.float32)

        self._stream: Streams | None = None  # The first reset seeds it, so copies made until then differ.
        self._match: Match | None = None
        self._prepare_kernels()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__.copy()  # Without the slots, which `__setstate__` fills afresh.

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._prepare_kernels()
        if self._match is not None:
            self._follow_round()

    @property
    def match(self) -> Match:
        """The episode, with all cards, for reading. In round mode it has one round."""
        if self._match is None:
            raise SkatError(RESET_FIRST)
        return self._match

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: Seed = None, options: Mapping[str, Any] | None = None) -> None:
        self.reset_from(self._starts, seed, options)

    def reset_from(self, starts: Starts, seed: Seed, options: Mapping[str, Any] | None) -> None:
        """`reset`, for a holder who has starts of its own."""
        stream = random_streams(seed) if seed is not None or self._stream is None else self._stream
        self._match = start_episode(stream, self._length, options, starts)
        self._stream = stream
        self._follow_round()
        self._is_over = self._has_rewards = self._awaits_step = False
        self._agents = list(AGENTS)
        self._agent_selection = AGENTS[self._match.to_move or 0]
        self._skip_agent_selection = None
        self._rewards, self._cumulative_rewards = _NO_REWARDS.copy(), _NO_REWARDS.copy()
        self._terminations, self._truncations = _NOBODY_IS_DONE.copy(), _NOBODY_IS_DONE.copy()
        self._write_infos()
        if self._is_flat:
            self._add_masks_to_infos()
        if self._prints:
            self.render()

    def observe(self, agent: str) -> Any:
        if self._match is None:
            self._refuse_without_agents()
        observation, mask = empty(self._observation_size, _FLOAT32), empty(self._mask_size, _INT8)
        try:
            seat = SEATS[agent]
        except KeyError:
            seat = _seat_of(agent)
        observe_seat = self._observe  # Python would first look for a method of that name.
        observe_seat(self._table, seat, self._scratch_view, observation, mask)
        if self._is_over:
            mask.fill(0)
        return observation if self._is_flat else {"observation": observation, "action_mask": mask}

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """As PettingZoo's, but a generator, which costs a quarter as much."""
        if self._match is None:
            self._refuse_without_agents()
        return self._turns(math.ceil(min(max_iter, sys.maxsize)))

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        try:
            agent = self._agent_selection
            reward = self._cumulative_rewards[agent]
        except (AttributeError, KeyError):
            self._refuse_without_agents()
        observation = self.observe(agent) if observe else None
        return observation, reward, self._terminations[agent], self._truncations[agent], self._infos[agent]

    def view(self, agent: str) -> SeatView:
        """An agent's view, as `Bot.act` takes it."""
        return self.match.view(_seat_of(agent))

    def state(self) -> NDArray[np.float32]:
        state: NDArray[np.float32] = encode_states(self.match.game.struct)[0]
        return state

    def step(self, action: Any) -> None:
        try:
            agent, self._awaits_step = self._agent_selection, False
            is_done = self._terminations[agent] or self._truncations[agent]  # A wrapper may have set either.
        except (AttributeError, KeyError):
            self._refuse_without_agents()
        if is_done:
            self._leave(action)
            return
        if type(action) is not int or not 0 <= action < NUM_CARDS:  # A card needs no further check.
            action = self.ruleset.action_id(action)
        step = self._step  # As in `observe`.
        report = step(self._table, action)
        if report == REFUSED:
            self._forfeit(action)
            return

        self._cumulative_rewards[agent] = 0.0
        if self._has_rewards:
            self._pay([0.0] * NUM_SEATS)
        if report < TRICK_ENDED:
            self._agent_selection = AGENTS[report]
        elif report < ROUND_ENDED:
            self._agent_selection = AGENTS[report - TRICK_ENDED]
            if self._weights.score:  # Only that scheme pays for a single trick.
                self._pay_for_trick()
            self._write_infos()  # Scores change only with a trick, which keeps two steps in three cheap.
        else:
            self._after_round()
        if self._is_flat:
            self._add_masks_to_infos()
        if self._prints:
            self.render()

    def render(self) -> RenderFrame:
        return self._renderer(self.match.game)

    def close(self) -> None:
        """There is nothing to release."""

    def _prepare_kernels(self) -> None:
        encodings = encodings_of(self.ruleset)
        self._scratch_view = np.zeros(1, VIEW)
        self._observation_size, self._mask_size = encodings.observation.size, self.ruleset.num_actions
        table, blanks = np.zeros(1, TABLE), (empty(0, _FLOAT32), empty(0, _INT8))
        self._observe = without_dispatch(encodings.observe_seat, table, 0, self._scratch_view, *blanks)
        self._step = without_dispatch(single.step, table, 0)

    def _follow_round(self) -> None:
        """Keep the current table and a live view of its scores, which steps would otherwise look up."""
        self._table = self.match.game.struct
        self._scores = self._table["public"]["scores"][0]

    def _turns(self, count: int) -> Iterator[str]:
        self._awaits_step = False
        for _ in repeat(None, count):
            if not self._agents:
                return
            if self._awaits_step:
                raise SkatError("call step() or reset() in each turn of a loop over agent_iter()")
            self._awaits_step = True
            yield self._agent_selection

    def _leave(self, action: Any) -> None:
        """Remove an agent that is done. Skat cannot go on without a seat, so the others are done too."""
        if action is not None:
            raise IllegalActionError("the episode is over: step each agent with None, or call reset()")
        if not self._is_over:
            self._is_over = True
            self._truncations = {
                each: self._truncations[each] or not self._terminations[each] for each in self._agents
            }
        # As PettingZoo's `_was_dead_step`, less its search for the agents that are done.
        agent, agents = self._agent_selection, self._agents
        agents.remove(agent)
        del self._terminations[agent], self._truncations[agent], self._infos[agent]
        del self._cumulative_rewards[agent]
        self._rewards = dict.fromkeys(agents, 0.0)
        if agents:
            self._agent_selection = agents[0]

    def _pay_for_trick(self) -> None:
        rewards = empty(NUM_SEATS)
        single.write_rewards(self._table, *self._weights, rewards)
        self._pay(rewards.tolist())

    def _after_round(self) -> None:
        self._pay_for_trick()
        self._write_infos()
        match = self.match
        match.finish_round()
        if match.is_over:
            self._end_episode()
        else:
            self._follow_round()
            self._agent_selection = AGENTS[match.to_move or 0]
            if self._prints:  # The next round is already dealt, so this one's result would go unseen.
                self._renderer(match.rounds[-1])
        if self._writer is not None:
            self._writer.write(match.rounds[-1], **start_info(match.rounds[-1], self._starts.start_at))

    def _forfeit(self, action: int) -> None:
        offender, game = self._agent_selection, self.match.game
        try:
            game.refuse(action)
        except IllegalActionError as error:
            self._forfeit_rule.announce(error, f"{offender} forfeits: {error}")
        reward = float(self._forfeit_rule.reward(game.round_index))
        self._cumulative_rewards[offender] = 0.0
        self._pay([reward if agent == offender else 0.0 for agent in AGENTS])
        self._write_infos()
        self._infos[offender]["illegal_action"] = True
        self._end_episode()
        if self._is_flat:
            self._add_masks_to_infos()

    def _pay(self, rewards: list[float]) -> None:
        self._rewards, self._has_rewards = {}, any(rewards)
        for agent, seat in SEATS.items():
            self._rewards[agent] = rewards[seat]
            self._cumulative_rewards[agent] += rewards[seat]

    def _write_infos(self) -> None:
        scores, (first, second, third) = self._scores, AGENTS
        self._infos = {
            first: {"scores": scores.copy(), "illegal_action": False},
            second: {"scores": scores.copy(), "illegal_action": False},
            third: {"scores": scores.copy(), "illegal_action": False},
        }

    def _add_masks_to_infos(self) -> None:
        masks = np.zeros((NUM_SEATS, self.ruleset.num_actions), np.int8)
        if not self._is_over:
            masks[SEATS[self._agent_selection], self.match.legal_actions()] = 1
        self._infos = {
            agent: info | {"action_mask": masks[SEATS[agent]]} for agent, info in self._infos.items()
        }

    def _end_episode(self) -> None:
        self._is_over = True
        self._terminations = dict.fromkeys(AGENTS, True)

    def _refuse_without_agents(self) -> NoReturn:
        if self._match is None:
            raise SkatError(RESET_FIRST) from None
        raise IllegalActionError("the episode is over: call reset()") from None


env = SkatEnv


class ParallelSkatEnv(turn_based_aec_to_parallel_wrapper):  # type: ignore[misc]
    """PettingZoo's conversion, but `reset` names the `active_agent` too, and no step alters an old result."""

    agents = set_by_reset("agents")

    def reset(self, seed: Seed = None, options: Mapping[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        observations, infos = super().reset(seed, options)
        mover = {"active_agent": self.aec_env.agent_selection}
        return observations, {agent: info | mover for agent, info in infos.items()}

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if (agents := getattr(self, "agents", None)) is None:
            raise SkatError(RESET_FIRST)
        if not agents:
            return {}, {}, {}, {}, {}
        env = self.aec_env
        try:
            action = actions[mover := env.agent_selection]
        except (LookupError, TypeError):
            raise MalformedActionError(
                f"actions must be a dict with an action for {mover}, who is to move"
            ) from None
        env.step(action)
        mover = env.agent_selection
        observations = {agent: env.observe(agent) for agent in env.agents}
        rewards, terminations, truncations = dict(env.rewards), dict(env.terminations), dict(env.truncations)
        is_over = terminations[mover] or truncations[mover]
        active = {} if is_over else {"active_agent": mover}
        infos = {agent: info | active for agent, info in env.infos.items()}
        while is_over and env.agents:
            env.step(None)
        self.agents = list(env.agents)
        return observations, rewards, terminations, truncations, infos


def parallel_env(*args: Any, **kwargs: Any) -> ParallelEnv:
    """The same game in PettingZoo's parallel API. Only the seat with a non-empty mask acts."""
    return ParallelSkatEnv(SkatEnv(*args, **kwargs))


def observation_space(ruleset: Ruleset, flat: bool) -> spaces.Space[Any]:
    observation = spaces.Box(0.0, 1.0, (observation_layout(ruleset).size,), np.float32)
    mask = spaces.Box(0, 1, (ruleset.num_actions,), np.int8)
    return observation if flat else spaces.Dict(observation=observation, action_mask=mask)


def _seat_of(agent: str) -> int:
    return SEATS[agent if agent in SEATS else one_of("agent", agent, AGENTS)]
