"""`Ruleset`: the facts of one game that code above the engine asks for, such as its sizes and defaults."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from skat_env import notation
from skat_env.engine import state
from skat_env.engine.game_value import POINTS_TO_WIN, TOP_LEVEL
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, one_of


@dataclass(frozen=True, kw_only=True)
class Ruleset:
    name: str
    file_name: str = field(repr=False)
    """The name with its version, as files give it."""
    code: int = field(repr=False)
    """Its number in the engine's structs."""
    action_names: tuple[str, ...] = field(repr=False)
    contract_names: tuple[str, ...] = field(repr=False)
    phase_names: tuple[str, ...] = field(repr=False)
    max_actions: int = field(repr=False)
    """How many actions the longest round has."""
    has_auction: bool = field(repr=False)
    """Whether bidding finds the declarer, whose game then has a value."""
    plays_lists: bool = field(repr=False)
    """Whether a match is a list: a fixed number of deals, scored by game values, with no target."""
    default_reward: str = field(repr=False)
    default_max_rounds: int = field(repr=False)
    points_range: tuple[float, float] = field(repr=False)
    """The least and the most that the reward `points` pays a seat for one round."""
    score_range: tuple[float, float] = field(repr=False)
    """Likewise for the reward `score`."""
    goal: int = field(default=POINTS_TO_WIN, repr=False)
    """The card points that a declarer must reach, unless more is announced."""

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    def action_id(self, action: Any) -> int:
        """Check that `action` is one of this ruleset's ids."""
        return notation.action_id(action, self.action_names)

    def parse_action(self, action: Any) -> int:
        return notation.parse_action(action, self.action_names)

    def parse_contract(self, contract: Any) -> int:
        return notation.parse_contract(contract, self.contract_names)

    def __reduce__(self) -> tuple[Any, ...]:
        return find_ruleset, (self.file_name,)


RulesetLike: TypeAlias = Ruleset | str

DEALER_DECLARES = Ruleset(
    name="dealer-declares",
    file_name=state.RULESET,
    code=state.DEALER_DECLARES_RULES,
    action_names=notation.ACTION_NAMES,
    contract_names=notation.CONTRACT_NAMES,
    phase_names=notation.PHASE_NAMES,
    max_actions=state.ACTIONS_PER_ROUND,
    has_auction=False,
    plays_lists=False,
    default_reward="win",
    default_max_rounds=12,
    points_range=(-1.0, 1.0),
    score_range=(0.0, 1.0),
)
TOURNAMENT = Ruleset(
    name="tournament",
    file_name="tournament-1",
    code=state.TOURNAMENT_RULES,
    action_names=notation.TOURNAMENT_ACTION_NAMES,
    contract_names=notation.TOURNAMENT_CONTRACT_NAMES,
    phase_names=notation.TOURNAMENT_PHASE_NAMES,
    # Each value is bid and held, two seats pass, and the declarer picks up and announces.
    max_actions=2 * TOP_LEVEL + 4 + state.ACTIONS_PER_ROUND,
    has_auction=True,
    plays_lists=True,
    default_reward="points",
    default_max_rounds=36,
    # The ends are those of Diamonds overbid at the top, and of the best Grand.
    points_range=(-6.3, 3.15),
    score_range=(-5.9, 3.14),
)
RULESETS = (DEALER_DECLARES, TOURNAMENT)
DEFAULT_RULESET = DEALER_DECLARES
_BY_NAME = {name: ruleset for ruleset in RULESETS for name in (ruleset.name, ruleset.file_name)}


def find_ruleset(ruleset: RulesetLike) -> Ruleset:
    """A ruleset by its name, with or without its version."""
    if isinstance(ruleset, Ruleset):
        return ruleset
    name = ruleset.strip().lower() if isinstance(ruleset, str) else ruleset
    return _BY_NAME[one_of("ruleset", name, _BY_NAME)]


def ruleset_of(structs: Structs) -> Ruleset:
    """The ruleset that some of the engine's tables or views share; the default if there are none."""
    codes = structs["public"]["ruleset"]
    if len(codes) > 1 and (codes != codes[0]).any():
        raise SkatError("these tables or views mix two rulesets; take each ruleset on its own")
    return RULESETS[codes[0]] if len(codes) else DEFAULT_RULESET
