"""`SkatGame`: a ruleset and a reward scheme, as OpenSpiel describes a game."""

from collections.abc import Mapping
from typing import Any

import pyspiel

from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_SEATS
from skat_env.errors import SkatError, one_of
from skat_env.game.rulesets import DEFAULT_RULESET, find_ruleset
from skat_env.openspiel.observers import InformationStateObserver, ViewObserver
from skat_env.openspiel.state import SkatState

_DEFAULTS = {"ruleset": DEFAULT_RULESET.name, "reward": "default"}
_ZERO_SUM_REWARDS = ("win", "points")


def game_type() -> pyspiel.GameType:
    return pyspiel.GameType(
        short_name="skat_env",
        long_name="Skat (skat-env)",
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=pyspiel.GameType.Utility.ZERO_SUM,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=NUM_SEATS,
        min_num_players=NUM_SEATS,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_DEFAULTS,
    )


class SkatGame(pyspiel.Game):  # type: ignore[misc]
    """One round. Player 0 is the declarer or, in tournament Skat, forehand."""

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        params = _DEFAULTS | {
            one_of("parameter", key, _DEFAULTS): value for key, value in (params or {}).items()
        }
        self.ruleset = find_ruleset(params["ruleset"])
        reward = self.ruleset.default_reward if params["reward"] == "default" else params["reward"]
        self.reward = one_of("reward", reward, _ZERO_SUM_REWARDS)
        lowest, highest = self.ruleset.points_range if reward == "points" else (-1, 1)
        info = pyspiel.GameInfo(
            num_distinct_actions=self.ruleset.num_actions,
            max_chance_outcomes=NUM_CARDS,
            num_players=NUM_SEATS,
            min_utility=lowest,
            max_utility=highest,
            utility_sum=0.0,
            max_game_length=self.ruleset.max_actions,
        )
        super().__init__(game_type(), info, params | {"ruleset": self.ruleset.name, "reward": reward})

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickling would leave out the attributes that Python holds.
        return type(self), (self.get_parameters(),)

    def new_initial_state(self) -> SkatState:
        return SkatState(self)

    def max_chance_nodes_in_history(self) -> int:
        return NUM_CARDS

    def make_py_observer(
        self, iig_obs_type: Any = None, params: Mapping[str, Any] | None = None
    ) -> ViewObserver:
        if isinstance(iig_obs_type, Mapping):  # With no type to pass, C++ puts the parameters first.
            iig_obs_type, params = None, iig_obs_type
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise SkatError(
                "skat_env observes only what is public plus one player's cards, with no parameters"
            )
        return (InformationStateObserver if kind.perfect_recall else ViewObserver)(self.ruleset)
