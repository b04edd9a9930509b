"""`Config`: every setting of a run."""

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from skat_env.bots.loading import spells_out_secrets
from skat_env.engine.scoring import RewardWeights
from skat_env.errors import SkatError, suggestion
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike, find_ruleset
from skat_env.game.settings import MatchLength, match_length
from skat_training.config.defaults import RULESET_DEFAULTS, migrated, on_defaults
from skat_training.config.fields import (
    SHARED_TRUNK,
    Amount,
    Arguments,
    Count,
    CriticFactory,
    Factory,
    Layers,
    OptionalFactory,
    Phase,
    Positive,
    Role,
    Share,
    as_toml_value,
)

BUILT_IN = {
    "actor": "skat_training.networks:options_actor",
    "critic": "skat_training.networks:position_critic",
}
BASELINES = ("random", "heuristic")
MAX_ROUNDS_PER_ITERATION = 2**18
BOT_KEYS = ("league_bots", "eval_against")
LAYER_KEYS = {"actor": ("frame_layers", "option_layers"), "critic": ("critic_layers",)}
REWARD_KEYS = {"win_reward", "points_reward", "score_reward"}
_FEWEST_STORED_KEYS = 38  # The first release had so many settings.


class Config(BaseModel):
    """Every setting. The defaults here are the tuned ones of the default game; see `RULESET_DEFAULTS`."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        validate_default=True,
        use_attribute_docstrings=True,
    )

    version: Literal[2] = 2
    """The config format's version."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Seeds weights, deals and sampling."""

    # The game. The reward is a weighted sum of the environment's three schemes.
    ruleset: Annotated[str, AfterValidator(lambda name: find_ruleset(name).name)] = DEFAULT_RULESET.name
    """Either dealer-declares or tournament."""
    mode: Literal["round", "match"] = "round"
    """An episode is a round or a match."""
    target: Annotated[int, Field(ge=1, le=10_000)] = 301
    """The score that wins a match."""
    max_rounds: Annotated[int, Field(ge=1, le=255)] = 12
    """A match's round limit, or a tournament list's length."""
    starts: str = ""
    """A record file whose deals are played, in place of random ones."""
    start_at: Literal["deal", "declaration", "play"] = "deal"
    """Where rounds begin. The records or heuristic move until then."""
    defender_leads: Share = 0.0
    """Share of single rounds without an auction in which a defender leads first."""
    win_reward: Amount = 0.5
    """Weight of the win reward."""
    points_reward: Amount = 0.6
    """Weight of the points reward."""
    score_reward: Amount = 0.0
    """Weight of the score reward."""

    # The run's length. An iteration plays one episode at each table, then learns from them.
    iterations: Count = 1200
    """The run's length."""
    tables: Annotated[int, Field(ge=1, le=MAX_ROUNDS_PER_ITERATION)] = 1024
    """Episodes per iteration, over all processes."""
    max_minutes: Amount = 4.6
    """Limit on the training time; 0 is none."""
    schedule: Literal["iterations", "minutes", "either"] = "either"
    """Whether annealing follows iterations, minutes or either."""

    # The networks.
    actor: Factory = BUILT_IN["actor"]
    """The actor's factory."""
    actor_args: Arguments = {}
    """Keywords for that factory."""
    critic: CriticFactory = BUILT_IN["critic"]
    """The critic's factory, or actor for the actor's own values."""
    critic_args: Arguments = {}
    """Keywords for that factory."""
    frame_layers: Layers = [96, 64]
    """The built-in actor's widths for the whole view."""
    option_layers: Layers = [48, 32]
    """The built-in actor's widths for one option."""
    critic_layers: Layers = [128, 64]
    """The built-in critic's widths."""
    order_features: bool = False
    """Whether the built-in actor also reads the order of play."""
    init_from: str = ""
    """A run, checkpoint or policy to start from."""
    inherit: bool = False
    """Whether the game, the reward, the layers and the entropy bonus default to those of init_from."""
    train_phases: list[Phase] = []
    """The phases to learn, if not all. The frozen init_from plays the others."""

    # PPO. The learning rate and the entropy bonus are annealed linearly to their final values.
    epochs: Count = 1
    """Passes over an iteration's decisions."""
    minibatches: Count = 4
    """Optimiser steps per epoch."""
    update_share: Annotated[float, Field(ge=0.01, le=1)] = 0.35
    """Share of decisions used in each epoch."""
    critic_share: Share = 0.5
    """The critic learns from at least this share of all choices, and from no fewer than the actor."""
    action_values: bool = True
    """Whether the critic values every legal action, and not only the one taken."""
    decided_share: Share = 0.6
    """Share of single rounds without an auction that the actor plays on once they are decided."""
    optimizer: Literal["soap", "adam"] = "soap"
    """Either soap or adam."""
    learning_rate: Positive = 6.5e-3
    """Initial learning rate."""
    final_learning_rate: Amount = 2e-5
    """Learning rate after annealing."""
    entropy: Amount = 0.05
    """Initial entropy bonus."""
    final_entropy: Amount = 0.02
    """Entropy bonus after annealing."""
    contract_balance: Amount = 0.05
    """Bonus for using all contracts, annealed to 0."""
    clip: Positive = 0.2
    """PPO's clip range."""
    gae_lambda: Share = 0.64
    """GAE's lambda."""
    max_grad_norm: Positive = 1.0
    """Limit on the gradient's norm."""
    weight_decay: Share = 0.0
    """Weight matrices at least 8 wide shrink by this times the learning rate in each step."""
    critic_warmup: Annotated[int, Field(ge=0)] = 0
    """Initial iterations that train only the critic."""
    critic_rate_factor: Annotated[float, Field(gt=0, le=10**4)] = 1.0
    """The critic's learning rate, as a multiple of the actor's."""
    hidden_cards_weight: Amount = 0.5
    """Weight of the cross-entropy of an actor's hidden_cards output."""
    extra_loss: OptionalFactory = ""
    """A module:function that returns one more term of the loss."""

    # Bidding and declaring by value.
    valued_deals: Annotated[int, Field(ge=0, le=MAX_ROUNDS_PER_ITERATION)] = 0
    """Further deals per iteration, in which one seat's choices before the play are valued by playouts."""
    value_temperature: Annotated[float, Field(ge=0.001, le=10)] = 0.04
    """The reward that one logit stands for in those choices."""

    # The curriculum of tournament Skat.
    exploring_starts: Share = 0.6
    """Initial share of tournament deals that begin after the auction."""
    final_exploring_starts: Share = 0.1
    """That share after annealing."""
    margin_reward: Amount = 0.5
    """Weight of a tournament game's margin, annealed to 0."""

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
    checkpoint_every: Count = 100
    """Iterations between checkpoints."""
    eval_against: Annotated[list[str], Field(min_length=1, max_length=16)] = [*BASELINES]
    """The bot specs that evaluations play against."""
    eval_every: Annotated[int, Field(ge=0)] = 100
    """Iterations between evaluations; 0 is never."""
    eval_deals: Annotated[int, Field(ge=2, le=10**6)] = 1000
    """Deals per evaluation."""
    final_eval_deals: Annotated[int, Field(ge=0, le=10**6)] = 10_000
    """Deals in the closing evaluation; 0 skips it."""

    # The machine.
    processes: Annotated[int, Field(ge=1, le=256)] = 2
    """Processes on this machine's CPU."""
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """Torch threads per process."""
    mixed_precision: bool | Literal["auto"] = "auto"
    """Run the networks in bfloat16; auto does so for the built-in ones, if the processor has it."""

    @property
    def rules(self) -> Ruleset:
        return find_ruleset(self.ruleset)

    @property
    def episode_length(self) -> MatchLength:
        return match_length(self.mode, self.target, self.max_rounds, self.rules)

    @property
    def rounds_per_episode(self) -> int:
        """At most so many."""
        return self.episode_length.most_rounds

    @property
    def reward_weights(self) -> RewardWeights:
        return RewardWeights(win=self.win_reward, points=self.points_reward, score=self.score_reward)

    @property
    def seated_bots(self) -> list[str]:
        """The league's bots, if there is a league."""
        return self.league_bots if self.league_share else []

    @property
    def eval_opponents(self) -> list[str]:
        """Those of `eval_against`, if the run evaluates at all."""
        return self.eval_against if self.eval_every or self.final_eval_deals else []

    @property
    def bots(self) -> list[str]:
        """All that the run loads."""
        return [*self.seated_bots, *self.eval_opponents]

    @property
    def shares_trunk(self) -> bool:
        return self.critic == SHARED_TRUNK

    @property
    def values_choices(self) -> bool:
        return self.valued_deals > 0 and "valued_deals" not in self.idle_keys()

    @property
    def has_starts(self) -> bool:
        """False if rounds begin as they are dealt. Without an auction, the declaration begins there."""
        return bool(self.starts) or self.start_at not in (
            ("deal",) if self.rules.has_auction else ("deal", "declaration")
        )

    @property
    def played_phases(self) -> list[str]:
        """Those in which the run's rounds have decisions."""
        skipped = {"auction"} if self.start_at != "deal" or not self.rules.has_auction else set()
        skipped |= {"declaration"} if self.start_at == "play" else set()
        return [phase for phase in get_args(Phase) if phase not in skipped]

    def is_built_in(self, network: str) -> bool:
        return bool(getattr(self, network) == BUILT_IN[network])

    def idle_keys(self) -> dict[str, str]:
        """The settings that have no effect in this run, each with the reason."""
        is_match, has_auction = self.mode == "match", self.rules.has_auction
        groups = [
            (not is_match, 'it needs mode = "match"', "target max_rounds"),
            (is_match, "it is for single rounds", "defender_leads decided_share valued_deals"),
            (has_auction, "it is for the ruleset dealer-declares", "defender_leads decided_share"),
            (
                not has_auction,
                "it is for the ruleset tournament",
                "exploring_starts final_exploring_starts margin_reward",
            ),
            (
                self.has_starts,
                "starts and start_at decide how rounds begin",
                "defender_leads exploring_starts final_exploring_starts valued_deals",
            ),
            (
                self.train_phases == ["auction"],
                "only the auction is trained",
                "exploring_starts final_exploring_starts",
            ),
            (
                {"auction", "declaration"}.isdisjoint(self.train_phases or self.played_phases),
                "only card play is trained",
                "contract_balance valued_deals",
            ),
            (not self.valued_deals, "it needs valued_deals above 0", "value_temperature"),
            (self.shares_trunk, "the critic is the actor", "critic_args critic_layers critic_rate_factor"),
            (self.is_built_in("actor"), "the built-in actor has no such output", "hidden_cards_weight"),
            (not self.eval_opponents, "eval_every and final_eval_deals are 0", "eval_against"),
            (not self.snapshots, "it needs snapshots above 0", "snapshot_every snapshot_share"),
            (not self.league_bots, "it needs league_bots", "snapshot_share"),
            (self.snapshots and self.snapshot_share == 1, "it needs a snapshot_share below 1", "league_bots"),
            (
                not self.league_share,
                "it needs a league_share above 0",
                "league_bots league_roles snapshots snapshot_every snapshot_share",
            ),
        ]
        return {key: reason for is_idle, reason, keys in groups if is_idle for key in keys.split()}

    @model_validator(mode="wrap")
    @classmethod
    def _take_defaults(cls, values: Any, validate: Callable[[Any], Self], info: ValidationInfo) -> Self:
        if not isinstance(values, dict):
            return validate(values)
        values = {key: as_toml_value(value) for key, value in values.items()}
        config = validate(with_defaults(values))
        config.model_fields_set.intersection_update(migrated(values))  # So `changed` takes defaults afresh.
        typed = typed_keys(values) if info.context is None else info.context
        # Whoever names a league bot means it to play, even the default one.
        defaults = {**with_defaults({"ruleset": config.ruleset}), "league_bots": []}
        for key, reason in config.idle_keys().items():
            off: tuple[Any, ...] = (1,) if key == "decided_share" else (0, [])
            if key in typed and getattr(config, key) not in (defaults[key], *off):
                raise ValueError(f"{key} would have no effect: {reason}")
        return config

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
        for key in BOT_KEYS:
            if any(map(spells_out_secrets, getattr(self, key))):
                raise ValueError(
                    f"a run's files keep its {key}, so a URL there may spell out no password and no "
                    "parameter but bot; write ${NAME} for such a value, and set NAME in the environment"
                )
        if self.shares_trunk and self.is_built_in("actor"):
            raise ValueError('critic = "actor" needs an actor of your own, whose forward returns values')
        if self.has_starts and self.mode == "match":
            raise ValueError('starts and start_at are for single rounds, not for mode = "match"')
        for network in BUILT_IN:
            if self.is_built_in(network) and getattr(self, f"{network}_args"):
                raise ValueError(f"{network}_args needs a factory of your own; name it with {network}")
        if self.tables * (rounds := self.rounds_per_episode) > MAX_ROUNDS_PER_ITERATION:
            raise ValueError(
                f"{self.tables} tables of {rounds} rounds are too many for one iteration's memory"
            )
        self.check_team_size(self.processes)
        return self

    @model_validator(mode="after")
    def _check_phases(self) -> Self:
        if self.train_phases and not self.init_from:
            raise ValueError("train_phases needs init_from, which plays the other phases")
        for phase in self.train_phases:
            if phase not in self.played_phases:
                skipped = phase != "auction" or self.rules.has_auction
                cause = f'start_at = "{self.start_at}"' if skipped else f"the ruleset {self.ruleset}"
                raise ValueError(f"train_phases names the {phase}, but with {cause} there is none")
        return self

    def check_team_size(self, size: int) -> None:
        if self.tables // size < self.minibatches:
            raise SkatError(
                f"{self.tables} tables are too few for {size} process(es) with {self.minibatches} minibatches"
            )

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        if self.model_fields_set & REWARD_KEYS:
            check_same_ruleset("this config", self.ruleset, changes.get("ruleset", self.ruleset))
        values = with_changes(self.model_dump(exclude_unset=True), changes)
        return parse_config(values, "--set", typed_keys(changes))


RESUMABLE_KEYS = (
    *("iterations", "max_minutes", "schedule", "checkpoint_every", "eval_against", "eval_every"),
    *("eval_deals", "final_eval_deals", "processes", "threads", "mixed_precision"),
)
"""The settings that may change when a run is resumed."""


def with_defaults(values: Mapping[str, Any]) -> dict[str, Any]:
    """A value for every setting. Nothing is checked yet."""
    ruleset = find_ruleset(values.get("ruleset", DEFAULT_RULESET))
    defaults = {key: field.default for key, field in Config.model_fields.items()}
    return on_defaults(defaults | RULESET_DEFAULTS[ruleset.name], migrated(values))


def is_stored(values: Mapping[str, Any]) -> bool:
    """A run stores every setting, and a person writes a few."""
    return len(values.keys() & Config.model_fields.keys()) >= _FEWEST_STORED_KEYS


def typed_keys(values: Mapping[str, Any]) -> set[str]:
    """The keys that a person wrote, and so must have an effect. Format 1 allows keys without one."""
    return set() if is_stored(values) or values.get("version") == 1 else set(values)


def check_same_ruleset(name: str, own: RulesetLike, wanted: RulesetLike) -> None:
    """One ruleset's reward weights would teach the wrong thing in another."""
    own, wanted = find_ruleset(own), find_ruleset(wanted)
    if own != wanted:
        raise SkatError(f"{name} has settings for the ruleset {own.name}, not {wanted.name}")


def with_changes(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A change replaces a whole value. One such as `actor_args.width` replaces one entry of a table."""
    values = dict(values)
    for name, value in changes.items():
        key, dot, entry = name.partition(".")
        table = values.get(key, {})
        values[key] = (table if isinstance(table, dict) else {}) | {entry: value} if dot else value
    return values


def parse_config(values: Mapping[str, Any], origin: str, typed: Collection[str] | None = None) -> Config:
    """`typed` are the keys that are refused if they have no effect. By default, all that a person wrote."""
    words = {
        key: _lowered(values[key])
        for key in ("mode", "schedule", "optimizer", "league_roles", "start_at", "train_phases")
        if key in values
    }
    try:
        return Config.model_validate({**values, **words}, context=typed)
    except ValidationError as error:
        raise SkatError(f"{origin}: {'; '.join(map(_explain, error.errors()[:3]))}") from None


def _lowered(value: Any) -> Any:
    if isinstance(value, list):
        return [_lowered(item) for item in value]
    return value.lower() if isinstance(value, str) else value


def _explain(problem: Any) -> str:
    if not problem["loc"]:
        return str(problem["ctx"]["error"])
    key = problem["loc"][0]
    if key == "base":
        return "base can stand only in a config file"
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key!r}{suggestion(key, Config.model_fields)}"
    cause = problem["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
    return f"{key} = {problem['input']!r}: {cause}"
