"""`Ruleset`: a game's name and sizes, for all that stands above the engine."""

from dataclasses import dataclass

from skat_env.engine.scoring import POINTS_TO_WIN
from skat_env.engine.state import ACTIONS_PER_ROUND, RULESET
from skat_env.engine.types import Structs
from skat_env.notation import ACTION_NAMES, CONTRACT_NAMES


@dataclass(frozen=True)
class Ruleset:
    name: str
    file_name: str
    """The name with its version, as files give it."""
    action_names: tuple[str, ...]
    contract_names: tuple[str, ...]
    max_actions: int
    """How many actions the longest round has."""
    goal: int = POINTS_TO_WIN
    """The card points that a declarer must reach, unless more is announced."""

    @property
    def num_actions(self) -> int:
        return len(self.action_names)


DEALER_DECLARES = Ruleset("dealer-declares", RULESET, ACTION_NAMES, CONTRACT_NAMES, ACTIONS_PER_ROUND)
DEFAULT_RULESET = DEALER_DECLARES


def ruleset_of(structs: Structs) -> Ruleset:
    """The ruleset of some of the engine's tables or views."""
    return DEALER_DECLARES
