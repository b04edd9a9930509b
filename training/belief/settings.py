"""`BeliefConfig`: every setting of a belief's training."""

import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from skat_env.errors import SkatError, one_of, suggestion
from skat_env.files import user_path
from skat_env.game.rulesets import Ruleset, find_ruleset
from skat_training.config import Amount, Count, Positive, Share
from skat_training.config.reading import read_toml
from skat_training.config.settings import with_changes

_SHIPPED = Path(str(resources.files("skat_training.configs"))) / "beliefs"
_STRICT = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Player(BaseModel):
    model_config = _STRICT

    bot: str
    share: Positive = 1.0
    """How often it is drawn, in proportion to the other players' shares."""
    temperature: Amount = 0.0
    """Above 0, a policy samples its moves."""
    random_moves: Share = 0.0
    """The share of its moves that are uniformly random."""


class BeliefConfig(BaseModel):
    model_config = _STRICT

    version: Literal[1] = 1
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    ruleset: Annotated[str, AfterValidator(lambda name: find_ruleset(name).name)]

    players: Annotated[list[Player], Field(min_length=1, max_length=64)]
    biases: dict[str, Amount] = {}
    """By an action's name: the standard deviation of an offset to its logit, drawn for each seat and deal."""
    defender_leads: Share = 0.0
    """The share of deals without an auction in which a defender leads first."""

    deals: Count = 100_000
    batch_size: Annotated[int, Field(ge=16, le=2**14)] = 1024
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.0025
    """It falls to 0 in a straight line."""
    suit_width: Annotated[int, Field(ge=1, le=1024)] = 96
    deal_width: Annotated[int, Field(ge=1, le=1024)] = 128
    blocks: Annotated[int, Field(ge=1, le=16)] = 2

    @property
    def rules(self) -> Ruleset:
        return find_ruleset(self.ruleset)

    @model_validator(mode="after")
    def _check_for_ruleset(self) -> Self:
        if self.defender_leads and self.rules.has_auction:
            raise ValueError("defender_leads would have no effect: after an auction, forehand leads")
        for name in self.biases:
            one_of("action in biases", name, self.rules.action_names)
        return self


def load_belief_config(source: str | os.PathLike[str], changes: Mapping[str, Any]) -> BeliefConfig:
    """Read a TOML file, or the shipped config that is named after a ruleset, and apply `changes` to it."""
    path, shipped = user_path(source), {file.stem: file for file in sorted(_SHIPPED.glob("*.toml"))}
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for an overlong name.
        if (name := str(source).strip().lower()) not in shipped:
            raise SkatError(
                f"there is no config {str(source)!r}{suggestion(name, shipped)}; "
                f"name a TOML file or one of {', '.join(shipped)}"
            )
        path = shipped[name]
    try:
        return BeliefConfig.model_validate(with_changes(read_toml(path), changes))
    except ValidationError as error:
        origin = f"{source} with --set" if changes else source
        raise SkatError(f"{origin}: {'; '.join(map(_explain, error.errors()[:3]))}") from None


def _explain(problem: Any) -> str:
    key, cause = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        known = (Player if len(problem["loc"]) > 1 else BeliefConfig).model_fields
        return f"unknown key {key!r}{suggestion(problem['loc'][-1], known)}"
    if problem["type"] == "missing":
        return f"the key {key} is missing"
    return f"{key} = {problem['input']!r}: {cause.replace('Input', 'it', 1)}" if key else str(cause)
