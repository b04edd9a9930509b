"""The Gymnasium environment: one seat against two bots."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from skat_env.bots import choose_action
from skat_env.engine.state import NOBODY
from skat_env.envs.aec import AGENTS, SkatEnv, observation_space
from skat_env.envs.episodes import GymnasiumSeeding, known_options, start_episode
from skat_env.envs.opponents import DECLARERS_BY_ROLE, LEARNER, Opponents, OpponentSampler
from skat_env.envs.rendering import RENDER_METADATA, RenderFrame, seat_to_render
from skat_env.errors import IllegalActionError, SkatError
from skat_env.game import Match
from skat_env.game.rulesets import RulesetLike
from skat_env.game.seeds import Seed, random_streams
from skat_env.game.settings import Reward, episode_length
from skat_env.game.view import SeatView
from skat_env.records import RecordWriter
from skat_env.starts import DEAL, File, start_info

_AGENT = AGENTS[LEARNER]
_ONLY_ROW = np.zeros(1, np.int64)


class SingleSeatEnv(GymnasiumSeeding, gymnasium.Env[NDArray[np.float32], Any]):
    """`Skat-v0` and `SkatTournament-v0`. The learner sits in seat 0, and each step plays on to its next turn.

    Every seat has a turn after any start, even in a deal that is passed in, so no episode ends in `reset`.

    >>> env = SingleSeatEnv(opponents="random", role="defender")
    >>> observation, info = env.reset(seed=1)
    >>> for _ in range(10):
    ...     observation, reward, terminated, truncated, info = env.step(env.action_masks().argmax())
    >>> terminated
    True
    """

    metadata: dict[str, Any] = RENDER_METADATA

    def __init__(
        self,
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
        ruleset: RulesetLike | None = None,
        starts: File | None = None,
        start_at: str = DEAL,
    ) -> None:
        self._seating = OpponentSampler(opponents, role, 1, ruleset, starts, start_at)
        self.ruleset = self._seating.ruleset
        self.metadata = dict(self.metadata)  # Gymnasium's vector environments write to it.
        self._length = episode_length(mode, target, max_rounds, self.ruleset)
        self._seating.starts.check_length(self._length)
        self._table = SkatEnv(
            mode,
            reward,
            illegal_action,
            render_mode,
            target=target,
            max_rounds=max_rounds,
            render_seat=seat_to_render(render_mode, render_seat, LEARNER),
            ruleset=self.ruleset,
        )
        self._awaits_seed = True
        self._writer = None if record is None else RecordWriter(record)
        self.render_mode = render_mode
        self.observation_space = observation_space(self.ruleset, flat=True)
        self.action_space = self._table.action_space(_AGENT)

    @property
    def match(self) -> Match:
        """The episode, with all cards, for reading."""
        return self._table.match

    def set_opponents(self, opponents: Opponents) -> None:
        """Play these opponents from the next reset on."""
        self._seating.set_opponents(opponents)

    def reset(
        self, *, seed: Seed = None, options: Mapping[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        options = self._checked(known_options(options))
        if (seed := self._seed_for_reset(seed)) is not None:
            self._seating.seed(seed)
        declarer = int(self._seating.start_episodes(_ONLY_ROW)[0])
        options = options if declarer == NOBODY else {"declarer": declarer, **options}
        self._table.reset_from(self._seating.starts, seed, options)
        self._rounds_recorded = 0
        self._play_opponents()
        return self._observe()

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self.match.to_move != LEARNER or self._is_over:
            raise IllegalActionError("the episode is over: call reset()")
        self._table.step(action)
        reward = self._table.rewards[_AGENT] + self._play_opponents()
        self._record_rounds()
        observation, info = self._observe()
        return observation, reward, self._is_over, False, info

    def action_masks(self) -> NDArray[np.int8]:
        """[actions]: ones for the legal actions. At the end it is all ones, so that sampling cannot fail."""
        return self._mask(self._table.observe(_AGENT))

    def view(self) -> SeatView:
        """The learner's view, as `Bot.act` takes it."""
        return self._table.view(_AGENT)

    def state(self) -> NDArray[np.float32]:
        """The all-cards state, for a central critic."""
        return self._table.state()

    def render(self) -> RenderFrame:  # type: ignore[override]
        return self._table.render()

    @property
    def _is_over(self) -> bool:
        return bool(self._table.terminations[_AGENT])

    def _checked(self, options: dict[str, Any]) -> dict[str, Any]:
        """Try the options on a table of their own, so that bad ones leave every generator as it was."""
        if options:
            role, starts = self._seating.role, self._seating.starts
            declarer = start_episode(random_streams(0), self._length, options, starts).game.declarer
            if "declarer" in options and declarer not in DECLARERS_BY_ROLE[role]:
                raise SkatError(
                    f"declarer={declarer} does not fit role={role!r}: the learner sits in seat {LEARNER}"
                )
        return options

    def _play_opponents(self) -> float:
        """Play on to the learner's turn, and return what the learner earns meanwhile."""
        reward = 0.0
        while not self._is_over and (seat := self.match.to_move) not in (LEARNER, None):
            opponent, game = self._seating.opponent(0, seat), self.match.game
            try:
                action = choose_action(opponent.bot, game)
                if action not in game.legal_actions():
                    game.refuse(action)
            except IllegalActionError as error:
                raise opponent.blame(error) from error
            self._table.step(action)
            reward += self._table.rewards[_AGENT]
        return reward

    def _record_rounds(self) -> None:
        while self._writer is not None and self._rounds_recorded < len(self.match.rounds):
            game = self.match.rounds[self._rounds_recorded]
            info = start_info(game, self._seating.starts.start_at)
            self._writer.write(game, players=self._seating.names(0), **info)
            self._rounds_recorded += 1

    def _mask(self, observed: dict[str, NDArray[Any]]) -> NDArray[np.int8]:
        return np.ones_like(observed["action_mask"]) if self._is_over else observed["action_mask"]

    def _observe(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        observed, info = self._table.observe(_AGENT), self._table.infos[_AGENT]
        declarer = self.match.game.declarer
        return observed["observation"], {
            "action_mask": self._mask(observed),
            "scores": info["scores"].copy(),
            "declarer": NOBODY if declarer is None else declarer,
            "illegal_action": info["illegal_action"],
        }
