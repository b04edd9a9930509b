"""`BeliefConfig`: every setting of a belief's training."""

from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from skat_env.game.rulesets import Ruleset, find_ruleset
from skat_training.config import Amount, Count, Positive, Share

Width = Annotated[int, Field(ge=1, le=1024)]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Player(_Settings):
    bot: str
    share: Positive = 1.0
    temperature: Amount = 0.0
    random_moves: Share = 0.0


class BeliefConfig(_Settings):
    version: Literal[1] = 1
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    ruleset: Annotated[str, AfterValidator(lambda name: find_ruleset(name).name)]
    players: Annotated[list[Player], Field(min_length=1)]
    biases: dict[str, Amount] = {}
    defender_leads: Share = 0.0
    deals: Count = 100_000
    batch_size: Annotated[int, Field(ge=1, le=2**16)] = 1024
    learning_rate: Positive = 0.003
    suit_width: Width = 64
    deal_width: Width = 128
    blocks: Annotated[int, Field(ge=1, le=16)] = 2

    @property
    def rules(self) -> Ruleset:
        return find_ruleset(self.ruleset)
