"""What an evaluation finds. Rates are fractions; an edge or a gain is in percentage points."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from skat_env import __version__
from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.game_value import SCHNEIDER_POINTS
from skat_env.engine.types import Structs
from skat_env.evaluation.intervals import estimate_mean
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset
from skat_env.notation import CONTRACT_NAMES

FORMAT_VERSION = 1

Part = TypeVar("Part")


@dataclass(frozen=True)
class Rounds:
    """Some rounds, from the declarer's side. With no rounds there are no rates."""

    rounds: int
    share: float | None = None
    """Of all rounds in this role."""
    mean_points: float | None = None
    rate_61: float | None = None
    rate_61_low: float | None = None
    rate_61_high: float | None = None
    rate_90: float | None = None
    rate_120: float | None = None

    @classmethod
    def of(cls, rounds: Structs, total: int) -> Self:
        if not len(rounds):
            return cls(0, 0.0 if total else None)
        points, won = rounds["points"], rounds["won"]
        low, high = win_interval(rounds)
        rates = [float(np.mean(points >= mark)) for mark in (SCHNEIDER_POINTS, TOTAL_POINTS)]
        return cls(
            len(points), len(points) / total, float(points.mean()), float(won.mean()), low, high, *rates
        )


def win_interval(rounds: Structs) -> tuple[float | None, float | None]:
    """Rounds on the same cards or in the same match are not independent, so they get no interval."""
    return estimate_mean(rounds["won"])[1:] if np.diff(rounds["deal"]).all() else (None, None)


def by_contract(rounds: Structs) -> dict[str, Rounds]:
    """All these rounds under "all", and then those of each contract."""
    parts = {name: rounds[rounds["contract"] == index] for index, name in enumerate(CONTRACT_NAMES)}
    return {name: Rounds.of(part, len(rounds)) for name, part in {"all": rounds, **parts}.items()}


@dataclass(frozen=True, kw_only=True)
class Result(Generic[Part]):
    """`roles["declarer"]` holds the rounds that the bot declared, and `roles["defender"]` the others."""

    kind: ClassVar[str]
    ruleset: ClassVar[Ruleset] = DEFAULT_RULESET

    bot: str
    opponent: str
    cheating: list[str]
    """The bots that saw all cards."""
    seed: int
    sample: bool
    roles: dict[str, dict[str, Part]]
    source: str | None = None
    """The file that the deals came from, if the seed did not deal them."""

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        fields["roles"] = fields.pop("roles")  # The long part goes last.
        if self.source is None:
            del fields["source"]
        return {**format_header("skat-eval", self.ruleset), "kind": self.kind, **fields}

    def to_csv(self) -> str:
        """A header and one row, so that many results stack. Nested keys are joined with dots."""
        return csv_text([dict(_flattened(self.to_dict()))])


@dataclass(frozen=True, kw_only=True)
class DealResult(Result[Rounds]):
    kind: ClassVar[str] = "deals"

    deals: int
    edge: float
    edge_low: float
    edge_high: float
    declarer_win_rate: float
    defender_win_rate: float
    points_edge: float
    """The bot's mean card points as the declarer, minus the opponent's on the same cards."""
    points_edge_low: float
    points_edge_high: float
    contract_shares: dict[str, float]
    """How often the bot named each contract."""


@dataclass(frozen=True, kw_only=True)
class MatchWins:
    matches: int
    """Sequences of deals. Each is played three times."""
    target: int | None
    """A list has none."""
    max_rounds: int
    match_win_rate: float
    match_win_low: float
    match_win_high: float
    win_rate_by_seat: dict[str, float]
    """By when the bot first declares, or is forehand: in the first round, the second or the third."""
    mean_score: float
    opponent_mean_score: float
    mean_rounds: float


@dataclass(frozen=True, kw_only=True)
class MatchResult(MatchWins, Result[Rounds]):
    kind: ClassVar[str] = "matches"


@dataclass(frozen=True, kw_only=True)
class PartnerResult(Result[Rounds]):
    """Its roles are the bot as `first_defender` and `second_defender`, and `partners` without it."""

    kind: ClassVar[str] = "partner"

    partner: str
    deals: int
    gain: float
    """`defender_win_rate` minus `partners_win_rate`."""
    gain_low: float
    gain_high: float
    defender_win_rate: float
    """Of the bot with the partner, over both defender seats."""
    partners_win_rate: float
    """Of two partners."""


@dataclass(frozen=True, kw_only=True)
class RoleGains:
    """What the bot gains in each role over the opponent's play against itself, the role `self_play`."""

    deals: int
    gain: float
    """The sum of the two roles' gains, which equals the edge."""
    gain_low: float
    gain_high: float
    declarer_gain: float
    declarer_gain_low: float
    declarer_gain_high: float
    defender_gain: float
    defender_gain_low: float
    defender_gain_high: float


@dataclass(frozen=True, kw_only=True)
class ResponseResult(RoleGains, Result[Rounds]):
    kind: ClassVar[str] = "response"


def format_header(name: str, ruleset: Ruleset = DEFAULT_RULESET) -> dict[str, Any]:
    return {"format": name, "version": FORMAT_VERSION, "skat_env": __version__, "ruleset": ruleset.file_name}


def csv_text(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    value = " ".join(value) if isinstance(value, list) else value
    if not isinstance(value, str):
        return value
    value = " ".join(value.splitlines())
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def _flattened(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
