"""The settings of a run, and reading them from TOML."""

import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.state import NUM_SEATS
from skat_env.errors import SkatError, suggestion

MAX_CONFIG_BYTES = 2**16
MAX_ROUNDS_PER_ITERATION = 2**18

Count = Annotated[int, Field(ge=1, le=10**8)]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=10**6)]
Positive = Annotated[float, Field(gt=0, le=1e35)]
Layers = Annotated[list[Annotated[int, Field(ge=1, le=4096)]], Field(min_length=1, max_length=16)]
Role = Literal["declarer", "defenders", "partner"]


class Config(BaseModel):
    """Every setting. A key that a file leaves out has the value given here."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        validate_default=True,
        use_attribute_docstrings=True,
    )

    version: Literal[1] = 1
    """The config format's version."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Seeds weights, deals and sampling."""

    # The game. The reward is a weighted sum of the environment's three schemes.
    mode: Literal["round", "match"] = "round"
    """An episode is a round or a match."""
    target: Annotated[int, Field(ge=1, le=10_000)] = 301
    """The score that wins a match."""
    max_rounds: Annotated[int, Field(ge=1, le=255)] = 12
    """A match's round limit."""
    win_reward: Amount = 0.5
    """Weight of the win reward."""
    points_reward: Amount = 1.0
    """Weight of the points reward."""
    score_reward: Amount = 0.0
    """Weight of the score reward."""

    # The run's length. An iteration plays one episode at each table, then learns from them.
    iterations: Count = 300
    """The run's length."""
    tables: Annotated[int, Field(ge=1, le=MAX_ROUNDS_PER_ITERATION)] = 1024
    """Episodes per iteration, over all processes."""
    max_minutes: Amount = 0
    """Time limit; 0 is none."""
    schedule: Literal["iterations", "minutes"] = "iterations"
    """Whether annealing follows iterations or minutes."""

    # The networks.
    frame_layers: Layers = [96, 64]
    """The actor's widths for the whole view."""
    option_layers: Layers = [48, 32]
    """The actor's widths for one option."""
    critic_layers: Layers = [128, 64]
    """The critic's widths."""
    init_from: str = ""
    """A run, checkpoint or policy to start from."""

    # PPO. The learning rate and the entropy bonus are annealed linearly to their final values.
    epochs: Count = 1
    """Passes over an iteration's decisions."""
    minibatches: Count = 8
    """Optimiser steps per epoch."""
    update_share: Annotated[float, Field(ge=0.01, le=1)] = 1.0
    """Share of decisions used in each epoch."""
    optimizer: Literal["soap", "adam"] = "soap"
    """Either soap or adam."""
    learning_rate: Positive = 7e-3
    """Initial learning rate."""
    final_learning_rate: Amount = 2e-5
    """Learning rate after annealing."""
    entropy: Amount = 0.03
    """Initial entropy bonus."""
    final_entropy: Amount = 0.003
    """Entropy bonus after annealing."""
    contract_balance: Amount = 0.15
    """Bonus for using all contracts, annealed to 0."""
    clip: Positive = 0.2
    """PPO's clip range."""
    gae_lambda: Share = 0.75
    """GAE's lambda."""
    max_grad_norm: Positive = 1.0
    """Limit on the gradient's norm."""
    critic_warmup: Annotated[int, Field(ge=0)] = 0
    """Initial iterations that train only the critic."""

    # The league: a share of the tables seats a league opponent, which is a bot or a past snapshot.
    league_share: Share = 0.0
    """Share of tables with a league opponent."""
    league_bots: list[str] = ["heuristic"]
    """The league's bot specs."""
    league_roles: Annotated[list[Role], Field(min_length=1)] = ["declarer", "defenders", "partner"]
    """The learner's roles in a league table's first round."""
    snapshots: Annotated[int, Field(ge=0, le=64)] = 4
    """How many recent snapshots play."""
    snapshot_every: Count = 100
    """Iterations between snapshots."""
    snapshot_share: Share = 0.5
    """Share of iterations against snapshots rather than bots."""

    # Output.
    checkpoint_every: Count = 25
    """Iterations between checkpoints."""
    eval_every: Annotated[int, Field(ge=0)] = 50
    """Iterations between evaluations; 0 is never."""
    eval_deals: Annotated[int, Field(ge=2, le=10**6)] = 1000
    """Deals per evaluation."""
    final_eval_deals: Annotated[int, Field(ge=0, le=10**6)] = 10_000
    """Deals in the closing evaluation; 0 skips it."""

    # The machine.
    processes: Annotated[int, Field(ge=1, le=256)] = 1
    """Processes on this machine."""
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """Torch threads per process."""
    mixed_precision: bool = False
    """Run the networks in bfloat16."""

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if not (self.win_reward or self.points_reward or self.score_reward):
            raise ValueError(
                "win_reward, points_reward and score_reward are all 0, so nothing can be learned"
            )
        if self.schedule == "minutes" and not self.max_minutes:
            raise ValueError('schedule = "minutes" needs max_minutes')
        if self.league_share and not (self.league_bots or self.snapshots):
            raise ValueError("league_share needs league_bots or snapshots")
        rounds = (
            1 if self.mode == "round" else min(self.max_rounds, 1 + NUM_SEATS * self.target // TOTAL_POINTS)
        )
        if self.tables * rounds > MAX_ROUNDS_PER_ITERATION:
            raise ValueError(
                f"{self.tables} tables of {rounds} rounds are too many for one iteration's memory"
            )
        self.check_team_size(self.processes)
        return self

    def check_team_size(self, size: int) -> None:
        if self.tables // size < self.minibatches:
            raise SkatError(
                f"{self.tables} tables are too few for {size} process(es) with {self.minibatches} minibatches"
            )

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        return parse_config(self.model_dump() | dict(changes), "--set")


RESUMABLE_KEYS = (
    *("iterations", "max_minutes", "checkpoint_every", "eval_every", "eval_deals", "final_eval_deals"),
    *("processes", "threads", "mixed_precision"),
)
"""The settings that may change when a run is resumed."""


def shipped_configs() -> dict[str, Path]:
    files = (Path(str(file)) for file in resources.files("skat_training.configs").iterdir())
    return {file.stem: file for file in sorted(files) if file.suffix == ".toml"}


def load_config(source: str | Path, changes: Mapping[str, Any] | None = None) -> Config:
    """Read a TOML file or a shipped config, and apply `changes` to it."""
    shipped, name = shipped_configs(), str(source).strip().lower().removesuffix(".toml")
    path = Path(source) if Path(source).is_file() else shipped.get(name)
    if path is None:
        raise SkatError(
            f"there is no config {str(source)!r}{suggestion(name, shipped)}; "
            f"name a TOML file or one of {', '.join(shipped)}"
        )
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise SkatError(f"{path} is no config: it is larger than {MAX_CONFIG_BYTES >> 10} KB")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SkatError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SkatError(f"{path} is not valid TOML: {error}") from None
    lowered = {key.lower(): value for key, value in values.items()}
    if len(lowered) < len(values):
        raise SkatError(f"{path} gives one key twice, in different letter case")
    return parse_config(lowered | dict(changes or {}), f"{path} with --set" if changes else str(path))


def parse_config(values: Mapping[str, Any], origin: str) -> Config:
    words = {
        key: _lowered(values[key])
        for key in ("mode", "schedule", "optimizer", "league_roles")
        if key in values
    }
    try:
        return Config.model_validate({**values, **words})
    except ValidationError as error:
        raise SkatError(f"{origin}: {'; '.join(map(_explain, error.errors()[:3]))}") from None


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` texts. A value is TOML, or else plain text."""
    changes = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise SkatError(f"--set takes KEY=VALUE, as in seed=1, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = {"true": True, "false": False}.get(text.lower(), text)
        if key.lower() in ("league_bots", "league_roles") and isinstance(value, str):
            # A shell takes the quotes out of ["a", "b"].
            value = [item.strip() for item in value.removeprefix("[").removesuffix("]").split(",")]
        changes[key.lower()] = value
    return changes


def _lowered(value: Any) -> Any:
    if isinstance(value, list):
        return [_lowered(item) for item in value]
    return value.lower() if isinstance(value, str) else value


def _explain(problem: Any) -> str:
    if not problem["loc"]:
        return str(problem["ctx"]["error"])
    key = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key!r}{suggestion(key, Config.model_fields)}"
    return f"{key} = {problem['input']!r}: {problem['msg'].replace('Input', 'it', 1)}"
